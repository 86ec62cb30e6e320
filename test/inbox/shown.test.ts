import { randomUUID } from 'node:crypto';
import { useGateway, write } from '../gateway/support/fixture';
import { startSlack } from '../support/fakeSlack';
import { startTelegram } from '../support/fakeTelegram';
import { rowsOf } from '../support/gateway';
import { until } from '../support/until';
import { signIn, stored } from './support';

let slack, telegram, ana, bo;
const when = (name) => ({ name, route: 'custom_api.*', when: `has(data.body.${name})` });
const world = useGateway(async () => {
	[slack, telegram] = await Promise.all([startSlack(), startTelegram()]);
	return {
		slack: { ...slack.settings, users: [{ id: 'UANA', approver: 'ana' }] },
		telegram: telegram.config,
		approvals: { notify: { slack: '#approvals', telegram: true } },
		policy: {
			rules: [
				{ ...when('pair'), effect: 'approve', quorum: 2 },
				{ ...when('anas'), effect: 'approve', approvers: ['ana'] },
				{ ...when('bos'), effect: 'approve', approvers: ['bo'] },
			],
			limits: [
				{ ...when('once'), per: '1d', count: 1, by: 'data.body.once', when_exceeded: 'approve' },
				{ ...when('capped'), per: '1d', sum: { of: 'data.body.capped', max: 100 } },
			],
		},
	};
});
beforeAll(async () => {
	[ana, bo] = [await signIn(world.gateway, 'ana'), await signIn(world.gateway, 'bo')];
});
afterAll(() => Promise.all([slack.close(), telegram.close()]));

const ask = (body, more) => world.ask({ ...write({ body }), on_approval: 'execute', ...more });
async function together(kind, bodies) {
	const [key, ids] = [randomUUID(), []];
	for (const [position, body] of bodies.entries())
		ids.push(await ask(body, { batch: { key, kind, position } }));
	const { body } = await world.agent.post(`/v1/batches/${key}/close`, { steps: ids.length });
	return { ids, path: `/inbox/batches/${body.id}` };
}
/** The hidden fields of a page, as a browser would send them. */
async function formOn(person, path) {
	const form = {};
	const { html } = await person.get(path);
	for (const [, name, value] of html.matchAll(/type="hidden" name="([\w-]+)" value="([^"]*)"/g))
		form[name] = [...new Set([...(form[name] ?? []), value])];
	return { ...form, _csrf: person.csrf };
}

test('an overruled reason is not the reason for the decision, and one that stands is', async () => {
	const [overruled, agreed] = [await ask({ pair: 900 }), await ask({ pair: 1 })];
	for (const id of [overruled, agreed]) await ana.decide(id, 'approve', { comment: 'As asked' });
	const data = { ...(await stored(world, overruled)).action.data, body: { pair: 5 } };
	await world.approver.decide(overruled, 'approve', { data });
	for (const id of [overruled, agreed]) await bo.decide(id, 'approve');
	expect([await stored(world, overruled), await stored(world, agreed)]).toMatchObject([
		{ status: 'approved', comment: null },
		{ status: 'approved', comment: 'As asked' },
	]);
});

test("nobody rejects a plan's step that is for others to decide", async () => {
	const { ids, path } = await together('plan', [{ anas: 1 }, { bos: 1 }]);
	expect((await bo.decide(ids[0], 'reject')).html).toContain('Only these may decide this: ana');
	expect((await stored(world, ids[0])).status).toBe('pending');
	await bo.post('/inbox/decisions', { ...(await formOn(bo, path)), decision: 'reject' });
	expect([await stored(world, ids[0]), await stored(world, ids[1])]).toMatchObject([
		{ status: 'expired', decided_by: null },
		{ status: 'rejected', decided_by: 'bo' },
	]);
});

describe('a request that meets a limit which it did not mention', () => {
	const WARNING = /allows 1 in its period, and they are used up/;
	/** Gives a waiting request, after another has used up the limit. */
	async function overtaken(more, body) {
		const once = randomUUID();
		const [first, id] = [await ask({ once }), await ask({ once, ...body }, more)];
		await world.approver.decide(first, 'approve');
		await until(async () => (await stored(world, first)).outcome);
		return id;
	}
	const reopened = (id) => until(async () => WARNING.test((await stored(world, id)).message));
	const ran = (id) => until(async () => (await stored(world, id)).outcome?.status === 'completed');

	test.each([{}, { anas: 1 }])('is approved only on a page that says so (%j)', async (body) => {
		const id = await overtaken({}, body);
		const [page, editor] = [`/inbox/approvals/${id}`, `/inbox/approvals/${id}/edit`];
		const [old, oldEditor] = [await formOn(ana, page), await formOn(ana, editor)];
		await ana.post('/inbox/decisions', { ...old, decision: 'approve' });
		await reopened(id);
		for (const { html } of [
			await ana.post('/inbox/decisions', { ...old, decision: 'approve' }),
			await ana.post(editor, oldEditor),
		])
			expect(html).toContain('has changed since you saw this');
		expect((await stored(world, id)).status).toBe('pending');
		expect((await ana.get(`/inbox?q=none&decided=${id}`)).html).toMatch(/has not run.*used up/);
		for (const { html } of [
			await ana.get('/inbox'),
			await ana.get(page),
			await ana.get(editor),
			await ana.decide(id, 'approve', { unread: '1' }),
		])
			expect(html).toMatch(WARNING);
		expect(await world.gateway.cli('approvals', 'list')).toMatch(WARNING);

		await ana.post('/inbox/decisions', { ...(await formOn(ana, page)), decision: 'approve' });
		await ran(id);
		const { data } = (await world.approver.get('/v1/activity')).body;
		const story = await ana.get(`/inbox/activity/${data.find((row) => row.approval_id === id).id}`);
		expect(story.html).toMatch(/went back to waiting.*used up/);
	});

	test('says so at once when it is a review', async () => {
		const id = await overtaken({ on_approval: 'report', review: 'if_held' });
		const { html } = await ana.decide(id, 'approve');
		expect(html).toMatch(/needs a new approval.*used up/);
	});

	test('gets new buttons in Slack, which take no second tap', async () => {
		const id = await overtaken();
		const message = await until(() =>
			slack.messages.find(({ buttons }) => buttons.some(({ url }) => url?.endsWith(id))),
		);
		const told = async () => (await until(() => slack.private.shift())).words;
		const old = { ...message };
		await slack.press('UANA', old, 'approve');
		await until(() => WARNING.test(message.words) && message.labels.includes('Approve'));
		await slack.press('UANA', message, 'approve');
		expect(await told()).toContain('just as you pressed');
		await slack.press('UANA', old, 'approve');
		expect(await told()).toContain('has changed since you saw this');
		await until(() => !rowsOf(world.gateway, 'notice_timers').some(({ kind }) => kind === 'rest'));
		await slack.press('UANA', message, 'approve');
		await ran(id);
	});

	test('gets a new message in Telegram, and the old one decides nothing', async () => {
		const id = await overtaken();
		const messages = () => telegram.sent.filter(({ text }) => text.includes(id));
		const answerTo = async (message) => {
			const [[{ text }]] = message.reply_markup.inline_keyboard;
			const press = (await telegram.press(message, text)).callback_query;
			return (await until(() => telegram.answers.find((a) => a.callback_query_id === press.id)))
				.text;
		};
		const old = await until(() => messages()[0]);
		await answerTo(old);
		const fresh = await until(() => messages()[1]);
		expect(fresh.text).toMatch(WARNING);
		expect(await answerTo(old)).toContain('has changed since you saw this');
		await until(() => !rowsOf(world.gateway, 'notice_timers').some(({ kind }) => kind === 'rest'));
		expect(await answerTo(fresh)).toBe('Approved.');
		await ran(id);
	});
});

test('an edit beyond a limit is refused in the form, on its own page and in a batch', async () => {
	const [single, batch] = [await ask({ capped: 5 }), await together('batch', [{ capped: 6 }])];
	for (const [id, path] of [
		[single, `/inbox/approvals/${single}/edit`],
		[batch.ids[0], `${batch.path}?edit=${batch.ids[0]}`],
	]) {
		const [, field] = /name="([^"]+)" value="[56]" autocomplete/.exec((await ana.get(path)).html);
		const form = { ...(await formOn(ana, path)), [field]: '500' };
		expect((await ana.post(`/inbox/approvals/${id}/edit`, form)).html).toMatch(
			/was not approved.*allows a total of 100[^]*value="500"[^]*Approve as edited/,
		);
		expect(await stored(world, id)).toMatchObject({ status: 'pending', original_data: null });
	}
});
