import { tryPageRules } from '../../fixtures/database/pageRules';
import { signIn } from '../../inbox/support';
import { startAgent } from '../../support/fakeAgent';
import { startSlack } from '../../support/fakeSlack';
import { startTelegram } from '../../support/fakeTelegram';
import { clientFor } from '../../support/gateway';
import { ON_POSTGRES, rowsOf, runSql } from '../../support/store';
import { until } from '../../support/until';
import { useOldDatabase } from '../support/oldDatabase';

// Each store goes on from a database that the release wrote on that store.
const old = useOldDatabase(ON_POSTGRES ? 'format-2/postgres' : 'format-2');
const { cases } = old.saved;
let agent, approver, fakes;
beforeEach(() => (fakes = []));
afterEach(async () => {
	await old.gateway.stop('SIGKILL');
	await Promise.all(fakes.map((fake) => fake.close()));
});

async function serve(more) {
	const { gateway } = old;
	gateway.writeConfig({ ...old.config, ...more });
	agent = clientFor(gateway, await gateway.createKey('bot', 'agent'));
	approver = clientFor(gateway, await gateway.createKey('lead', 'approver'));
	await gateway.start();
}

const idOf = (order) => cases[order].approval_id;
const approvalOf = async (order) => (await agent.get(`/v1/approvals/${idOf(order)}`)).body;
const outcomeOf = (order) => until(async () => (await approvalOf(order)).outcome);
const run = async (order, more) => (await agent.execute({ ...cases[order], ...more })).body;
const paid = () =>
	old.api.requests
		.filter(({ path, body }) => path.startsWith('/shop/') && body.amount)
		.map(({ path, body }) => `${path.slice('/shop/'.length)} ${body.amount}`);

if (ON_POSTGRES) test('all of it is still read', () => old.expectIntact());

test('a migration that fails is named, and leaves the database as it was', async () => {
	runSql(old.gateway, 'ALTER TABLE approvals DROP COLUMN skips_telegram');
	await expect(old.gateway.cli('keys', 'list')).rejects.toThrow(
		'the migration "drop what leases and the outbox replaced" failed',
	);
	expect(rowsOf(old.gateway, 'migrations')).toHaveLength(18);
	expect(rowsOf(old.gateway, 'telegram_bots')[0]).toHaveProperty('held_until');
});

test('what waited is approved and runs once, as it was edited, and its sleeper is woken', async () => {
	await serve();
	await old.gateway.cli('resume');
	for (const order of ['pending', 'sleeping', 'edited', 'repeated', 'batch-1']) {
		await approver.decide(idOf(order), 'approve');
		expect([order, (await outcomeOf(order)).status]).toEqual([order, 'completed']);
	}
	await approver.decide(idOf('plan-1'), 'approve');
	await outcomeOf('plan-1');
	await approver.decide(idOf('review-pending'), 'approve');
	expect(await approvalOf('review-pending')).toMatchObject({ status: 'approved' });
	// The first is found by its data, the others by their ids.
	expect(await run('unspent', { approval_id: undefined })).toMatchObject({ status: 'completed' });
	for (const order of ['unspent', 'unspent-edited', 'unspent-edited', 'spent-edited', 'pending'])
		expect([order, (await run(order)).status]).toEqual([order, 'completed']);
	for (const [order, code] of [
		['rejected', 'APPROVAL_REJECTED'],
		['batch-0', 'APPROVAL_REQUIRED'],
	])
		expect((await run(order, { approval_id: undefined })).error.code).toBe(code);
	expect(paid()).toEqual([
		...['pending 60', 'sleeping 60', 'edited 800', 'repeated 10', 'batch-1 60'],
		...['plan-0 60', 'plan-1 60', 'unspent 60', 'unspent-edited 70'],
	]);
	await until(() => old.api.requests.some(({ path }) => path === '/shop/wake'));
	const entries = rowsOf(old.gateway, 'audit_entries').length;
	expect(entries).toBeGreaterThan(old.saved.entries);
	await old.expectLogIntact();
});

test('its keys are replayed, its repeats are caught and its limits stay used', async () => {
	await serve();
	await old.gateway.cli('resume');
	for (const [start, status] of [
		['done', 'completed'],
		['dropped', 'unknown'],
	]) {
		for (const order of [`${start}-key`, `${start}-both`]) {
			const { headers, body } = await agent.execute(cases[order]);
			expect([headers.get('idempotent-replayed'), body.status]).toEqual(['true', status]);
		}
		const stranger = { context: { customer: 'stranger' } };
		expect((await run(`${start}-both`, stranger)).error.code).toBe('IDEMPOTENCY_KEY_REUSED');
		for (const order of [`${start}-plain`, `${start}-key`])
			expect((await run(order, { idempotency_key: undefined })).error).toMatchObject({
				code: 'APPROVAL_REQUIRED',
				details: { rule: 'repeat: once' },
			});
	}
	for (const order of ['done-context', 'spent-edited']) {
		const refusal = await run(order, { approval_id: undefined, on_repeat: 'block' });
		expect(refusal.error).toMatchObject({ details: { rule: 'repeat: on_repeat' } });
	}
	for (const customer of ['done', 'dropped', 'review']) {
		const third = { data: { order: 'third', amount: 5 }, context: { customer } };
		expect((await run('done-plain', third)).error.code).toBe('LIMIT_EXCEEDED');
	}
	for (const order of ['pending', 'sleeping', 'edited']) {
		const again = { ...cases[order], approval_id: undefined, on_approval: 'execute' };
		expect((await agent.post('/v1/approvals', again)).body.result.approval_id).toBe(idOf(order));
	}
	expect(paid()).toEqual([]);
});

/** Where a stored rule's rows decide otherwise than its CEL did: the rules, the values, and today's verdict. */
const CHANGED_VERDICTS = [
	// Plain decimal text is a number.
	[[5, 7, 8, 14, 16, 17, 22, 24, 26, 29], ['50'], 'allow: default'],
	[[27], ['50'], 'allow: Page #'],
	// A list is judged by its entries.
	[[1, 10, 18, 19, 20], [['gold']], 'allow: default'],
	// As in the node, a value of another type gives no answer, and that never loosens.
	[[0, 19], [49, 49.5, 50, 51], 'BLOCKED_ACTION: Page #'],
	[[0, 2, 3, 4, 18, 19, 21], [true], 'BLOCKED_ACTION: Page #'],
	[[9], [49, 49.5, 50, 51], 'LIMIT_EXCEEDED: Page #'],
	[[9, 11, 12, 13], [true], 'LIMIT_EXCEEDED: Page #'],
];

test('the rules and limits of the Rules page decide as they did, and Activity has the same rows', async () => {
	const { activity, dryRuns } = old.saved;
	await serve();
	const { body } = await until(async () => {
		const reply = await agent.get('/v1/activity?route=shop.refund');
		return !reply.headers.get('x-hermes-indexing') && reply;
	});
	// This one was held before the upgrade, and its request for approval was not indexed yet. They are one row.
	const isSplit = ({ correlation_id }) => correlation_id === 'asked-across';
	const whole = (rows) => rows.filter((row) => !isSplit(row));
	const reworded = activity.map((row) => ({
		...row,
		summary: row.summary.replace(
			'shop.refund is sensitive',
			'“Shop refund” needs approval by default',
		),
	}));
	expect(whole(body.data)).toMatchObject(whole(reworded));
	expect(body.data.filter(isSplit).map(({ status }) => status)).toEqual(['pending']);
	const expected = structuredClone(dryRuns);
	for (const [pages, values, verdict] of CHANGED_VERDICTS)
		for (const page of pages)
			for (const value of values)
				expected[`page.case_${page}`][JSON.stringify(value)] = verdict.replace('#', page);
	expect(await tryPageRules(agent, Object.keys(dryRuns))).toEqual(expected);
	const withCel = rowsOf(old.gateway, 'console_rules')
		.map(({ definition }) => JSON.parse(definition))
		.filter(({ when }) => when);
	expect(Object.fromEntries(withCel.map(({ name, when }) => [name, when]))).toEqual({
		'Page 24': 'data.value == 49 || data.value == 51',
		'Page 25': 'data.value in ["gold", "silver"]',
	});
	const { html } = await (await signIn(old.gateway, 'Boss')).get('/inbox/rules');
	for (const index of Object.keys(dryRuns).keys()) expect(html).toMatch(RegExp(`Page ${index}\\b`));
});

test('only what the form wrote becomes rows, and hand-written CEL stays whole', async () => {
	const over = { field: 'a', operator: 'isMoreThan', value: 0 };
	const upTo = { field: 'a', operator: 'isAtMost', value: 80 };
	const whole = ['data.a > 0 && data.b < 2 || data.c', 'data.a > 0 && (data.b) || (data.c)'];
	const wanted = {
		...Object.fromEntries(whole.map((when) => [when, { when }])),
		'data.a > 0 && (data.b == ")" || data.c)': {
			conditions: [over],
			when: 'data.b == ")" || data.c',
		},
		'data.a > 0 && data.a <= 80': { conditions: [over, upTo] },
		'data.a > 0 && (data.a > 0 && data.a <= 80)': { conditions: [over, over, upTo] },
		'string(data.recipients).trim().lowerAscii() == "Özdemir"': {
			conditions: [{ field: 'data.recipients', operator: 'is', value: 'Özdemir' }],
		},
	};
	for (const [index, when] of Object.keys(wanted).entries()) {
		const definition = JSON.stringify({ when });
		runSql(
			old.gateway,
			`INSERT INTO console_rules VALUES ('old_${index}', 'rule', '${definition}', 0, 'Boss', 1)`,
		);
	}
	await old.gateway.cli('keys', 'list');
	const stored = rowsOf(old.gateway, 'console_rules').filter(({ id }) => id.startsWith('old_'));
	stored.sort((one, other) => one.id.localeCompare(other.id));
	expect(stored.map(({ definition }) => JSON.parse(definition))).toEqual(Object.values(wanted));
});

test('the open task is woken by the decision, and pays neither refund again', async () => {
	const fake = await startAgent();
	fakes.push(fake);
	fake.script = () => 'Nothing to do.';
	await serve({ agent: fake.config });
	await fake.connect(old.gateway.url, agent.key);
	let answers;
	fake.script = async (turn) => {
		if (!turn.text.includes('Settle the refunds'))
			return turn.call('submit_result', { token: turn.token, result: { city: 'Oslo' } });
		const again = (order, amount) => turn.call('refund', { order, amount, task_token: turn.token });
		answers = [await again('task-done', 20), await again('task-waiting', 80)];
		return turn.untilStopped();
	};
	await old.gateway.cli('resume');
	const { history } = (await agent.get(`/v1/agent-tasks/${old.saved.task}`)).body;
	await approver.decide(history[1].approval_id, 'approve');
	expect(await old.clock.until(() => answers)).toMatchObject([
		{ status: 'completed', replayed: true },
		{ status: 'completed', replayed: true },
	]);
	expect(paid()).toEqual(['task-waiting 80']);
});

test('each chat is sent only what it had not been shown, and its old buttons work', async () => {
	const [telegram, slack] = (fakes = await Promise.all([startTelegram(), startSlack()]));
	const stored = rowsOf(old.gateway, 'telegram_messages');
	telegram.skipTo(1000);
	await serve({
		telegram: telegram.config,
		slack: { ...slack.settings, users: [{ id: 'UANA', approver: 'ana' }] },
	});
	const unseen = ['asked-across', 'asked-late', 'edited-late'];
	await old.clock.until(() => telegram.sent.length >= unseen.length && slack.messages.length >= 2);

	const { chat_id, message_id } = stored.find(({ record_id }) => record_id === idOf('pending'));
	const message = { message_id, chat: { id: chat_id } };
	telegram.failures.editMessageReplyMarkup = [{ body: { ok: true, result: true } }];
	await telegram.pressWith(message, `approve:${idOf('pending')}`);
	expect((await old.clock.until(() => telegram.answers[0])).text).toBe('Approved.');

	await until(() => rowsOf(old.gateway, 'outbox').every(({ url }) => url.startsWith('http')));
	const orderIn = (text) => /"order": "([\w-]+)"/.exec(text)?.[1];
	// An old button cannot say which warning it was shown with, so a request that has one is sent again.
	expect(telegram.sent.map(({ text }) => orderIn(text)).sort()).toEqual([...unseen, 'repeated']);
	expect(telegram.sent.find(({ text }) => text.includes('edited-late')).text).toContain(': 700');
	expect(slack.messages.map(({ words }) => orderIn(words)).sort()).toEqual(unseen.slice(0, 2));
});
