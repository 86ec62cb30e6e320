import { invite, signIn, visitor } from '../../inbox/support';
import { APPROVER, startTelegram } from '../../support/fakeTelegram';
import { rowsOf } from '../../support/gateway';
import { until } from '../../support/until';
import { useGateway, write } from '../support/fixture';

let telegram;
const pair = { route: ['custom_api.*'], effect: 'approve', quorum: 2 };
const world = useGateway(async () => {
	telegram = await startTelegram();
	const rules = [
		{
			name: 'payouts',
			...pair,
			when: 'data.path == "/payouts"',
			approvers: ['finance', 'manager'],
		},
		{ name: 'any-two', ...pair, when: 'data.path == "/pair"' },
	];
	const users = [{ id: APPROVER, approver: 'FINANCE' }];
	return { policy: { rules }, telegram: { ...telegram.config, users } };
});
afterAll(() => telegram.close());

const cli = (...args) => world.gateway.cli(...args);
const stored = async (id) => (await world.approver.get(`/v1/approvals/${id}`)).body;
const outcomeOf = (id) => until(async () => (await stored(id)).outcome);
const askFor = (path) => world.ask(write({ path, body: { order: crypto.randomUUID() } }));
const approve = async (person, id) => {
	const { body } = await person.decide(id, 'approve');
	return body.error?.code ?? body.status;
};

async function pressApprove(id) {
	const message = await until(() => telegram.sent.find(({ text }) => text.includes(id)));
	const press = (await telegram.press(message, 'Approve')).callback_query;
	return (await until(() => telegram.answers.find((it) => it.callback_query_id === press.id))).text;
}

test("a revoked agent's request does not run, unless its name has a new key", async () => {
	const leaver = await world.gateway.client('leaver', 'agent');
	const ask = async () =>
		(await leaver.post('/v1/approvals', write({}, { on_approval: 'execute' }))).body.result
			.approval_id;
	const [first, second] = [await ask(), await ask()];
	await cli('keys', 'revoke', 'leaver');
	await approve(world.approver, first);
	expect(await outcomeOf(first)).toMatchObject({
		status: 'failed',
		error: { code: 'FORBIDDEN', details: { rule: 'key: revoked' } },
	});
	expect(world.api.requests).toEqual([]);

	await world.gateway.client('leaver', 'agent');
	await approve(world.approver, second);
	expect([(await outcomeOf(second)).status, world.api.requests.length]).toEqual(['completed', 1]);
});

test('the vote of a revoked approver key completes no quorum, unless its name has a new key', async () => {
	const temp = await world.gateway.client('Temp', 'approver');
	const [first, second] = [await askFor('/pair'), await askFor('/pair')];
	for (const id of [first, second]) await approve(temp, id);
	await cli('keys', 'revoke', 'Temp');
	expect(await stored(first)).toMatchObject({ approved_by: [], still_needs: [{ approvals: 2 }] });
	expect(await approve(world.approver, first)).toBe('pending');

	const rotated = await world.gateway.client('temp', 'approver');
	expect(await approve(rotated, second)).toBe('ALREADY_DECIDED');
	expect(await approve(world.approver, second)).toBe('approved');
});

describe('removing an approver under another spelling', () => {
	let device, link, key, open, decided, said;
	const settled = write({ path: '/payouts' });
	beforeAll(async () => {
		[device, link, key] = await Promise.all([
			signIn(world.gateway, 'finance'),
			invite(world.gateway, 'Finance'),
			world.gateway.client('fiNance', 'approver'),
		]);
		[open, decided] = [await askFor('/payouts'), await world.ask(settled)];
		for (const id of [open, decided]) await approve(key, id);
		await approve(world.approver, decided);
		said = await cli('approvers', 'remove', 'Finance');
	});

	test('names the rule that now lacks approvers', () => {
		expect(said).toContain(
			'The rule "payouts" lacks approvers: it needs 2 and has 1. It names finance',
		);
		expect(said).not.toContain('any-two');
	});

	test('ends their sessions, links, keys and link to Telegram', async () => {
		const id = await world.ask(write());
		const newcomer = visitor(world.gateway);
		await newcomer.get(link);
		await newcomer.post(link);
		for (const person of [device, newcomer]) {
			expect((await person.get('/inbox')).html).not.toContain(id);
			await person.decide(id, 'approve');
		}
		expect(await approve(key, id)).toBe('AUTHENTICATION_FAILED');
		expect(await pressApprove(id)).toContain('has been removed');
		expect((await stored(id)).status).toBe('pending');
	});

	test('withdraws their vote from an open quorum, and records that', async () => {
		expect(await approve(world.approver, open)).toBe('pending');
		expect((await stored(open)).approved_by).toEqual(['manager']);
		const withdrawn = rowsOf(world.gateway, 'audit_entries').filter(
			({ type }) => type === 'approval.vote_withdrawn',
		);
		expect(withdrawn).toMatchObject([{ record_id: open }]);
	});

	test('leaves what was decided', async () => {
		expect((await world.agent.execute(settled)).body.status).toBe('completed');
	});

	test('is undone by a new invitation, which brings back no key or vote', async () => {
		await invite(world.gateway, 'Finance');
		expect(await approve(key, open)).toBe('AUTHENTICATION_FAILED');
		expect((await stored(open)).approved_by).toEqual(['manager']);
		expect(await pressApprove(open)).toBe('Approved.');
	});
});
