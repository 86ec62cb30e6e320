import { setTimeout as sleep } from 'node:timers/promises';
import { startSlack } from '../../support/fakeSlack';
import { replicaOf, rowsOf } from '../../support/gateway';
import { until } from '../../support/until';
import { useGateway, write } from '../support/fixture';

let slack;
const world = useGateway(async () => {
	slack = await startSlack();
	const users = [
		{ id: 'UANA', approver: 'ana' },
		{ id: 'UBO', approver: 'bo' },
		{ id: 'UCY', approver: 'cy' },
	];
	const rule = (name, when, more) => ({ name, route: '*', when, effect: 'approve', ...more });
	return {
		slack: { ...slack.settings, users },
		approvals: { notify: { slack: '#approvals' } },
		policy: {
			groups: { Finance: ['ana', 'bo'] },
			rules: [
				rule('two', 'data.body.amount == 2', {
					approvers: ['finance'],
					quorum: 2,
					notify: { slack: '#finance' },
				}),
				rule('slow', 'data.body.amount == 3', {
					approvers: ['ana'],
					remind_after: '1h',
					escalate: { after: '2h', to: 'cy', notify: { slack: '#leads' } },
				}),
			],
		},
	};
});
beforeEach(() => {
	slack.intercept = () => undefined;
	slack.private.length = 0;
});
afterAll(() => slack.close());

const file = async (body = { amount: 10 }, more = {}) =>
	(await world.agent.post('/v1/approvals', { ...write({ body }), on_approval: 'execute', ...more }))
		.body.result.approval_id;
const about = (id) =>
	slack.messages.filter(({ buttons }) => buttons.some(({ url }) => url?.endsWith(id)));
async function ask(body, more) {
	const id = await file(body, more);
	return [id, await until(() => about(id)[0])];
}
const stored = async (id) => (await world.approver.get(`/v1/approvals/${id}`)).body;
const told = async () => (await until(() => slack.private.shift())).words;

test('a press approves, once however often it comes, and the message tells the outcome', async () => {
	const [id, message] = await ask(
		{ amount: 180 },
		{ title: 'For order 7', context: { customer: 'c-1' } },
	);
	expect(message).toMatchObject({
		name: '#approvals',
		labels: ['Approve', 'Reject', 'Open'],
		words: expect.stringMatching(/For order 7[^]*"amount": 180[^]*c-1/),
	});
	const shown = { ...message };
	await Promise.all([slack.press('UANA', shown, 'approve'), slack.press('UANA', shown, 'approve')]);
	await until(() => message.words.includes('Done'));
	expect(message).toMatchObject({
		labels: ['Open'],
		words: expect.stringContaining('approved by ana'),
	});
	expect([(await stored(id)).decided_by, world.api.requests.length, slack.private]).toEqual([
		'ana',
		1,
		[],
	]);
	await slack.press('UBO', shown, 'approve');
	expect(await told()).toContain('ana has already approved');
});

test('Reject asks for a reason', async () => {
	const [id, message] = await ask();
	await slack.press('UBO', message, 'reject');
	await slack.submit('UBO', await until(() => slack.forms.pop()), 'Not ours');
	await until(() => message.words.includes('rejected by bo: Not ours'));
	expect(await stored(id)).toMatchObject({ status: 'rejected', comment: 'Not ours' });
});

test('a stranger, and an approver whom the rule does not name, are told in private', async () => {
	const [id, message] = await ask({ amount: 2 });
	await slack.press('UWHO', message, 'approve');
	expect(await until(() => slack.private.shift())).toMatchObject({
		user: 'UWHO',
		words: expect.stringContaining('not linked'),
	});
	await slack.press('UCY', message, 'reject');
	expect(await told()).toContain('Only these may decide this: ana, bo');
	expect((await stored(id)).status).toBe('pending');
});

test("a group's quorum is counted across Slack and the API, in the rule's own channel", async () => {
	const [id, message] = await ask({ amount: 2 });
	await slack.press('UANA', message, 'approve');
	await until(() =>
		message.words.includes('Approved so far by ana. Needs 1 more approval from bo.'),
	);
	await (await world.gateway.client('bo', 'approver')).decide(id, 'approve');
	await until(() => message.words.includes('approved by ana, bo'));
	expect(about(id).map(({ name }) => name)).toEqual(['#finance']);
});

test("an agent's text is only ever in literal text, and what does not fit has no Approve", async () => {
	const text = '<!channel> <@UANA> *bold* <https://example.com|click>';
	const [, message] = await ask({ amount: 10, text }, { title: text });
	expect(message.words).toContain(text);
	const others = {
		...message,
		words: '',
		blocks: message.blocks.filter(({ type }) => type !== 'rich_text'),
	};
	expect(JSON.stringify(others)).not.toContain('channel>');
	expect(JSON.stringify(message.blocks)).not.toMatch(/"type":"(link|user|broadcast|mrkdwn)"/);

	const [id, long] = await ask({ amount: 10, text: '語'.repeat(9000) });
	expect(long.labels).toEqual(['Reject', 'Open']);
	await slack.press(
		'UANA',
		{ ...long, buttons: [{ ...long.buttons[0], action_id: 'approve' }] },
		'approve',
	);
	expect([await told(), (await stored(id)).status]).toEqual([
		expect.stringContaining('only in the inbox'),
		'pending',
	]);
});

test('a refusal is tried again, after the rest that a rate limit asks for', async () => {
	const tries = [];
	const answers = [
		{ body: { ok: false, error: 'not_in_channel' } },
		{ status: 429, headers: { 'retry-after': '1' }, body: {} },
	];
	slack.intercept = (method) =>
		method === 'chat.postMessage' ? answers[tries.push(Date.now()) - 1] : undefined;
	await ask();
	expect(tries[2] - tries[1]).toBeGreaterThanOrEqual(990);
	expect(world.gateway.log).toContain('not_in_channel');
	expect(world.gateway.log).not.toMatch(/bot-secret|app-secret/);
});

test('a channel that hangs holds up neither a decision nor another channel, and its notice outlasts a crash', async () => {
	slack.intercept = (_, { channel }) => (channel === '#approvals' ? 'hang' : undefined);
	const [held, decided] = [await file(), await file()];
	await ask({ amount: 2 });
	await world.approver.decide(decided, 'approve');
	await until(() => world.api.requests.length === 1);
	await world.gateway.stop('SIGKILL');
	slack.intercept = () => undefined;
	await world.gateway.start();
	await until(() => about(held)[0]);
	await until(() => rowsOf(world.gateway, 'outbox').length === 0);
	expect([about(held).length, about(decided).length]).toEqual([1, 0]);
});

test('two replicas post once, and a press that reaches both runs once', async () => {
	const replica = replicaOf(world.gateway);
	await replica.start();
	try {
		await until(() => slack.sockets.clients.size === 2);
		const [id, message] = await ask();
		const shown = { ...message };
		await Promise.all(
			[0, 1].map((connection) => slack.press('UANA', shown, 'approve', connection)),
		);
		await until(() => message.words.includes('Done'));
		expect([about(id).length, world.api.requests.length]).toEqual([1, 1]);
	} finally {
		await replica.stop();
	}
});

test('it connects again when Slack asks it to', async () => {
	await until(() => slack.sockets.clients.size === 1);
	const [first] = slack.sockets.clients;
	first.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
	await until(
		() =>
			[...slack.sockets.clients].some((socket) => socket !== first) &&
			!slack.sockets.clients.has(first),
	);
	const [id, message] = await ask();
	await slack.press('UANA', message, 'approve');
	await until(async () => (await stored(id)).status === 'approved');
});

test('a request is reminded of, and then escalates to someone who may then decide', async () => {
	const [id, message] = await ask({ amount: 3 });
	await slack.press('UCY', message, 'approve');
	expect(await told()).toContain('Only these');
	world.gateway.clock.advance(3_600_000);
	await until(() => slack.messages.find(({ thread_ts }) => thread_ts === message.ts));
	await sleep(300);
	expect(about(id)).toHaveLength(1);
	world.gateway.clock.advance(3_600_000);
	const escalated = await until(() => about(id)[1]);
	await slack.press('UCY', escalated, 'approve');
	await until(() => about(id).every(({ words }) => /approved by cy[^]*Done/.test(words)));
	expect(escalated.name).toBe('#leads');
});
