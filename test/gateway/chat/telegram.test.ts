import { readFileSync } from 'node:fs';
import { splitText } from '../../../gateway/src/doors/telegram/text';
import { APPROVER, BOT_TOKEN, MEMBER, refusal, startTelegram } from '../../support/fakeTelegram';
import { replicaOf, rowsOf } from '../../support/gateway';
import { until } from '../../support/until';
import { useGateway, write } from '../support/fixture';

let telegram;
const rule = (name, more) => ({
	name,
	route: '*',
	when: `has(data.body) && has(data.body.${name})`,
	effect: 'approve',
	...more,
});
const policy = {
	rules: [rule('two', { quorum: 2 }), rule('untold', { quorum: 2, notify: { telegram: false } })],
};
const world = useGateway(async () => ({
	policy,
	telegram: (telegram = await startTelegram()).config,
}));
const isOutboxEmpty = () => rowsOf(world.gateway, 'outbox').length === 0;
afterAll(() => telegram.close());

const messagesAbout = (id) => telegram.sent.filter(({ text }) => text.includes(id));
const buttonsOf = (message) => message.reply_markup.inline_keyboard.flat().map(({ text }) => text);
const approvalOf = async (id) => (await world.approver.get(`/v1/approvals/${id}`)).body;
const loads = () => world.api.requests.filter(({ body }) => body?.type === 'telegram.load');

async function ask(body = { amount: 10 }) {
	const id = await world.ask(write({ body }, { action: 'say_hello' }));
	return { id, message: await until(() => messagesAbout(id)[0]) };
}

async function answerTo(press) {
	const { id } = (await press).callback_query;
	return (await until(() => telegram.answers.find((a) => a.callback_query_id === id))).text;
}

async function load(text) {
	const update = await telegram.say({ text: `/load ${text}` });
	await until(() => loads().some(({ body }) => body.data.text === text));
	return update;
}

test('text is split at the limit, and never inside a character', () => {
	const start = 'a'.repeat(4095);
	for (const character of ['😀', '👨‍👩‍👧', 'e\u0301'])
		expect(splitText(start + character)).toEqual([start, character]);
	expect(splitText(`${start}b`)).toEqual([`${start}b`]);
	expect(splitText(`\ud800${' '.repeat(9000)}`).map((part) => part.trim())).toEqual(['\ufffd']);
});

test('an approval shows its real route and whole data, and a press counts for the linked approver', async () => {
	const { id, message } = await ask({ note: '<b>pay</b>\u202e\nRule: none' });
	expect(message.text).toMatch(
		/^Approval needed: custom_api.request\nRequested by: bot \(production\)\nWhy held: An action like this/,
	);
	expect(message.text).toContain('"note": "<b>pay</b>⟦U+202E⟧\\nRule: none"');
	expect(message.parse_mode).toBeUndefined();
	expect(message.link_preview_options).toEqual({ is_disabled: true });
	expect(await answerTo(telegram.press(message, 'Approve'))).toBe('Approved.');
	expect(await approvalOf(id)).toMatchObject({ status: 'approved', decided_by: 'dana' });
	expect(buttonsOf(message)).toEqual(['Approved by dana']);
	expect(await answerTo(telegram.press(message, 'Approved by dana'))).toMatch(/already approved/);
});

test('a field that will be sent otherwise than written is shown in both forms', async () => {
	const id = await world.ask(write({ path: '/notes/../orders' }));
	const { text } = await until(() => messagesAbout(id)[0]);
	expect(text).toMatch(/Will be sent as: {"path":"\/orders"}[^]*"\/notes\/..\/orders"/);
	await world.approver.decide(id, 'reject');
});

test('a stranger, another chat, a user who is no approver and made-up data decide nothing', async () => {
	const [{ id, message }, other] = [await ask(), await ask()];
	expect(await answerTo(telegram.press(message, 'Approve', 666))).toBeUndefined();
	expect(
		await answerTo(telegram.press({ ...message, chat: { id: 9 } }, 'Approve')),
	).toBeUndefined();
	expect(await answerTo(telegram.press(message, 'Approve', MEMBER))).toMatch(/not linked/);
	for (const data of [`approve:${other.id}`, 'approve', undefined])
		expect(await answerTo(telegram.pressWith(message, data))).toMatch(/does not belong/);
	for (const each of [id, other.id]) expect((await approvalOf(each)).status).toBe('pending');
});

test('data that does not fit links to the inbox, and can only be rejected', async () => {
	const { id, message } = await ask({ note: '\u200b'.repeat(600) });
	expect(message.text).toContain(`${world.gateway.url}/inbox/approvals/${id}`);
	expect(buttonsOf(message)).toEqual(['Reject']);
	expect(await answerTo(telegram.pressWith(message, `approve:${id}`))).toMatch(/only in the inbox/);
	expect(await answerTo(telegram.press(message, 'Reject'))).toBe('Rejected.');
	expect(await approvalOf(id)).toMatchObject({ status: 'rejected', decided_by: 'dana' });
});

test('after an edit the old button is refused, and a new message shows the new data', async () => {
	const { id, message } = await ask({ two: true });
	const data = { ...(await approvalOf(id)).action.data, body: { two: true, amount: 99 } };
	await world.approver.decide(id, 'approve', { data });
	expect(await answerTo(telegram.press(message, 'Approve'))).toMatch(/edited this since/);
	const edited = await until(() => messagesAbout(id)[1]);
	expect(edited.text).toContain('"amount": 99');
	expect(await answerTo(telegram.press(edited, 'Approve'))).toBe('Approved.');
	expect(messagesAbout(id)).toHaveLength(2);
});

test('a vote sends nothing new, nor does the edit of a request that is kept from Telegram', async () => {
	const [{ id }, untold] = [
		await ask({ two: true }),
		await world.ask(write({ body: { untold: true } })),
	];
	const data = { ...(await approvalOf(untold)).action.data, body: { untold: true, amount: 1 } };
	expect((await world.approver.decide(id, 'approve')).body.status).toBe('pending');
	expect((await world.approver.decide(untold, 'approve', { data })).body.status).toBe('pending');
	await until(isOutboxEmpty);
	expect([messagesAbout(id).length, messagesAbout(untold).length]).toEqual([1, 0]);
});

test('a request goes out within 30 seconds of a long outage, and the log names a new chat id', async () => {
	const moved = refusal(400, 'Bad Request: group chat was upgraded', { migrate_to_chat_id: -77 });
	telegram.failures.sendMessage = Array(1000).fill(moved);
	const id = await world.ask(write());
	const notice = () => rowsOf(world.gateway, 'outbox').find(({ body }) => body.includes(id));
	await until(() => notice().first_tried_at && world.gateway.log.includes('"new_chat_id":-77'));
	const { clock } = world.gateway;
	clock.advance(3_600_000);
	await until(() => notice().due_at > clock.now());
	expect(notice().due_at - clock.now()).toBeLessThanOrEqual(30_000);
	telegram.failures.sendMessage = [];
	clock.advance(30_000);
	await until(() => messagesAbout(id)[0]);
});

test('a chat that is added is sent what waits, and the other is sent nothing again', async () => {
	const { id, message } = await ask();
	const reload = (chats) => {
		world.gateway.writeConfig({ ...JSON.parse(config), telegram: { ...telegram.config, chats } });
		world.gateway.child.kill('SIGHUP');
	};
	const config = readFileSync(world.gateway.configFile, 'utf8');
	reload([message.chat_id, 42]);
	await until(() => messagesAbout(id)[1] && isOutboxEmpty());
	expect(messagesAbout(id).map(({ chat_id }) => chat_id)).toEqual([message.chat_id, 42]);
	expect(messagesAbout('untold')).toEqual([]);
	reload([message.chat_id]);
	await until(() => world.gateway.log.match(/was reloaded/g).length === 2);
});

test('/load reaches the subscription of an agent key, from configured people only', async () => {
	await telegram.say({ text: '/load' });
	await until(() => messagesAbout('No workflow listens')[0]);
	await world.agent.post('/v1/subscriptions', { url: world.api.url, events: ['telegram.load'] });
	const before = telegram.sent.length;
	await telegram.say({ text: '/load stranger', from: 666 });
	await telegram.say({ text: '/load elsewhere', chat: 9 });
	await telegram.say({ text: '/load@other_bot not ours' });
	await telegram.say({ text: '/Load@Hermes_Test_Bot  two\nlines' });
	await until(() => loads().length > 0 && telegram.sent.length > before);
	expect(loads().map(({ body }) => body.data)).toMatchObject([
		{ text: 'two\nlines', user_id: APPROVER },
	]);
	expect(telegram.sent.slice(before).map(({ text }) => text)).toEqual(['Sent to n8n.']);
});

test('the offset survives a restart, and an update seen twice acts once', async () => {
	const update = await load('first');
	await until(() => telegram.unconfirmed() === 0);
	await world.gateway.stop();
	expect(world.gateway.child.exitCode).toBe(0);
	const polls = telegram.calls('getUpdates').length;
	await world.gateway.start();
	const poll = await until(() => telegram.calls('getUpdates')[polls]);
	expect(poll.body.offset).toBe(update.update_id + 1);
	await telegram.deliver(update);
	await load('second');
	const events = new Map(
		loads().map(({ headers, body }) => [headers['webhook-id'], body.data.text]),
	);
	expect([...events.values()]).toEqual(['first', 'second']);
});

test('409, 429 and a cut connection are waited out, and the token is not logged', async () => {
	telegram.failures.getUpdates = [refusal(409, `Conflict at /bot${BOT_TOKEN}`), 'drop'];
	telegram.failures.sendMessage = [refusal(429, 'Too Many Requests', { retry_after: 1 })];
	const { id } = await ask();
	await load('ends the pending poll');
	await until(() => telegram.failures.getUpdates.length === 0);
	await load('afterwards');
	expect(messagesAbout(id)).toHaveLength(1);
	await until(() => /409: Conflict[^]*Network request/.test(world.gateway.log));
	expect(world.gateway.log).not.toContain(BOT_TOKEN.split(':')[1]);
});

test('one replica polls at a time, and another takes over', async () => {
	const replica = replicaOf(world.gateway);
	const holder = () => rowsOf(world.gateway, 'leases').find(({ kind }) => kind === 'telegram')?.id;
	const first = holder();
	await replica.start();
	try {
		const { id } = await ask();
		expect(holder()).toBe(first);
		await world.gateway.stop();
		await load('taken over');
		expect([telegram.conflicts, messagesAbout(id).length]).toEqual([0, 1]);
	} finally {
		await replica.stop();
	}
});

test('a webhook takes only updates with its secret, each once', async () => {
	const webhook_secret = 'a-long-webhook-secret';
	world.gateway.writeConfig({ telegram: { ...telegram.config, webhook_secret } });
	await world.gateway.start();
	await until(() => telegram.webhook);
	for (const secret of ['', 'wrong'])
		expect((await telegram.say({ text: '/load no', secret })).status).toBe(401);
	expect((await telegram.deliver(await load('hooked'))).status).toBe(200);
	await load('again');
	const texts = loads().map(({ body }) => body.data.text);
	expect(texts.filter((text) => text !== 'taken over')).toEqual(['hooked', 'again']);

	world.gateway.writeConfig({ telegram: telegram.config });
	world.gateway.child.kill('SIGHUP');
	await until(() => !telegram.webhook);
	await load('polled');
});
