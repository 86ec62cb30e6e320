import { useGateway, write } from '../gateway/support/fixture';
import { sendEmail } from '../support/actions';
import { until } from '../support/until';
import { signIn, stored, visitor } from './support';

describe('deciding', () => {
	const world = useGateway();
	let first, second;
	beforeAll(async () => {
		[first, second] = await Promise.all(
			['First', 'Second'].map((name) => signIn(world.gateway, name)),
		);
	});

	test.each([
		['no session', 401, (id) => visitor(world.gateway).decide(id, 'approve')],
		['no form token', 403, (id) => first.decide(id, 'approve', { _csrf: [] })],
		["another's form token", 403, (id) => first.decide(id, 'approve', { _csrf: second.csrf })],
		[
			'an edit with no token',
			403,
			(id) => first.post(`/inbox/approvals/${id}/edit`, { _csrf: [] }),
		],
		['a GET', 404, (id) => first.get(`/inbox/decisions?id=${id}&decision=approve`)],
		[
			'JSON',
			415,
			(id) =>
				first.get('/inbox/decisions', {
					method: 'POST',
					headers: { 'content-type': 'application/json' },
					body: JSON.stringify({ id, decision: 'approve', _csrf: first.csrf }),
				}),
		],
		['an unknown decision', 400, (id) => first.decide(id, 'maybe')],
		['no selection', 400, () => first.decide([], 'approve')],
		['more than 1,000', 400, (id) => first.decide([id, ...Array(1000).keys()], 'approve')],
		['a wrong id among them', 404, (id) => first.decide([id, 'apr_none'], 'approve')],
		['a long reason', 400, (id) => first.decide(id, 'reject', { comment: 'x'.repeat(2001) })],
		[
			'an edit over 1 MiB',
			422,
			(id) => first.post(`/inbox/approvals/${id}/edit`, { field2: `/${'x'.repeat(2 ** 20)}` }),
		],
	])('%s is refused with %i', async (_name, status, attempt) => {
		const id = await world.ask(write());
		const reply = await attempt(id);
		expect([reply.status, reply.headers.get('content-type')]).toEqual([
			status,
			'text/html; charset=utf-8',
		]);
		expect((await stored(world, id)).status).toBe('pending');
	});

	test('an edit that fails the checks keeps what was typed', async () => {
		const id = await world.ask(sendEmail());
		const reply = await first.post(`/inbox/approvals/${id}/edit`, {
			field0: '',
			field1: 'New words',
		});
		expect(reply.status).toBe(422);
		expect(reply.html).toMatch(/not approved.*data\.to[^]*New words<\/textarea>/);
		expect((await stored(world, id)).status).toBe('pending');
	});

	test('two approvers racing give one decision, and the loser is told', async () => {
		const id = await world.ask(write());
		const replies = await Promise.all([first.decide(id, 'approve'), second.decide(id, 'reject')]);
		expect(replies.map(({ status }) => status).sort()).toEqual([303, 409]);
		const [name, status] =
			replies[0].status === 303 ? ['First', 'approved'] : ['Second', 'rejected'];
		expect(await stored(world, id)).toMatchObject({ status, decided_by: name });
		expect(replies.find((reply) => reply.status === 409).html).toContain(
			`${name} has already ${status}`,
		);
	});

	test('one that is already decided does not stop the others', async () => {
		const ids = [await world.ask(write()), await world.ask(write())];
		await second.decide(ids[0], 'reject');
		expect((await first.decide(ids, 'approve')).html).toContain('Only some decisions');
		expect((await stored(world, ids[1])).status).toBe('approved');
	});

	test('a long payload can be approved only where it is whole', async () => {
		const text = `${'word '.repeat(20_000)}end`;
		const id = await world.ask(write({ body: { text } }));
		expect((await first.get('/inbox')).html).not.toContain(`value="${id}"`);
		const { html } = await first.get(`/inbox/approvals/${id}`);
		expect([html.includes(text), html.includes(`value="${id}"`)]).toEqual([true, true]);
	});

	test('a payload with too many values to show can only be rejected', async () => {
		const id = await world.ask(write({ body: { rows: Array(10_001).fill(0) } }));
		const { html } = await first.get(`/inbox/approvals/${id}`);
		expect(html).toMatch(/too many values[^]*value="reject"/);
		expect(html).not.toContain('value="approve"');
		expect((await first.get(`/inbox/approvals/${id}/edit`)).html).not.toContain('Approve as');
	});

	test('the list is paged', async () => {
		const ids = [];
		while (ids.length < 21) ids.push(await world.ask(write()));
		const { html } = await first.get('/inbox');
		expect(ids.filter((id) => !html.includes(id))).toEqual([ids[0]]);
		const older = await first.get(`/inbox?cursor=${/([\w-]+)">Older/.exec(html)[1]}`);
		expect(ids.filter((id) => older.html.includes(`/approvals/${id}`))).toEqual([ids[0]]);
		await first.decide(ids, 'reject');
	});
});

describe('after expiry', () => {
	const world = useGateway(() => ({ approvals: { expire_after: '1h' } }));

	test('a request is history, and cannot be approved', async () => {
		const id = await world.ask(write());
		const person = await signIn(world.gateway, 'Late');
		world.gateway.clock.advance(3_600_000);
		await until(async () => (await stored(world, id)).status === 'expired');
		const reply = await person.decide(id, 'approve');
		expect([reply.status, reply.html]).toEqual([409, expect.stringContaining('has expired')]);
		expect((await person.get('/inbox')).html).not.toContain(id);
		expect((await person.get('/inbox/activity')).html).toMatch(/badge plain">Expired/);
	});
});
