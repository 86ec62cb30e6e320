import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import webhooks from '@octokit/webhooks-examples';
import { parse } from 'yaml';
import { startAgent } from '../../support/fakeAgent';
import { startPlane } from '../../support/fakePlane';
import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { until } from '../../support/until';
import { ask, PATH, schema, submit } from '../support/agentTasks';

let agent, shop, plane, listener, gateway, key;
beforeAll(async () => {
	[agent, shop, plane, listener] = await Promise.all([
		startAgent(),
		startServer(),
		startPlane(),
		startServer(),
	]);
	const refund = {
		api: 'shop',
		method: 'POST',
		path: '/refunds',
		label: 'refund',
		sensitive: { properties: { amount: { exclusiveMinimum: 50 } } },
		schema: { properties: { amount: { type: 'number' } }, additionalProperties: false },
	};
	gateway = await startGateway({
		agent: { ...agent.config, stall_after: '3s' },
		services: {
			custom_api: { apis: { shop: { base_url: shop.url } }, routes: { 'shop.refund': refund } },
			eventforge: { base_url: plane.url },
		},
	});
	key = await gateway.createKey('hermes-agent', 'agent');
	await gateway.agent.post('/v1/subscriptions', { url: listener.url, events: ['*'] });
});
beforeEach(async () => {
	Object.assign(agent, { runs: [], script: (run) => run.untilStopped() });
	shop.requests.length = 0;
	await agent.connect(gateway.url, key);
});
afterEach(async () => {
	for (const { id } of (await gateway.agent.get(PATH)).body.data) await order(id, 'cancel');
	await until(() => agent.runs.every(({ stopped }) => stopped));
});
afterAll(() => Promise.all([gateway, agent, shop, plane, listener].map((one) => one.close())));

const start = async (more) =>
	(await gateway.agent.post(PATH, { prompt: 'Help', schema, ...more })).body.id;
const read = async (id) => (await gateway.agent.get(`${PATH}/${id}`)).body;
const order = (id, what, body) => gateway.agent.post(`${PATH}/${id}/${what}`, body);
const reaches = (id, status) =>
	gateway.clock.until(() => read(id).then((task) => task.status === status && task));
const turn = (index) => until(() => agent.runs[index]);
const paid = () => shop.requests.map(({ body }) => body.amount);
const MINUTE = 60_000;

test('a task is told of its refund, and cannot make it again 11 minutes later or after a restart', async () => {
	const id = await start();
	const first = await turn(0);
	await first.call('refund', { amount: 20 });
	await ask(first, 'Anything else?');
	gateway.clock.advance(11 * MINUTE);
	await order(id, 'reply', { text: 'No' });
	const second = await turn(1);
	expect(await second.call('refund', { amount: 20 })).toMatchObject({
		status: 'completed',
		replayed: true,
	});
	expect(second.text).toMatch(/shop\.refund with \{"amount":20\} Status: completed/);
	await order(id, 'restart');
	const third = await turn(2);
	await third.call('refund', { amount: 20, task_token: third.token });
	expect(paid()).toEqual([20]);
	expect((await read(id)).history).toMatchObject([
		{ type: 'action', route: 'shop.refund', status: 'completed' },
	]);
});

test.each([
	['stops', 'approve', () => 'I am waiting.', 'waiting_for_approval', [70]],
	['asks', 'reject', (run) => ask(run, 'Will you approve?'), 'waiting_for_reply', []],
])(
	'a task that %s while it waits is woken by a decision to %s',
	async (_, decision, end, status, amounts) => {
		const amount = decision === 'approve' ? 80 : 90;
		agent.script = async (run) => {
			if (agent.runs.length > 1) return run.untilStopped();
			await run.call('refund', { amount });
			return end(run);
		};
		const id = await start();
		const [{ approval_id }] = (await reaches(id, status)).history;
		await gateway.approver.decide(
			approval_id,
			decision,
			decision === 'approve' && { data: { amount: 70 } },
		);
		const woken = await turn(1);
		expect(woken.text).toContain(
			decision === 'approve' ? 'changed it to: {"amount":70}' : 'A person rejected it',
		);
		gateway.clock.advance(2 * MINUTE);
		for (const again of [amount, ...amounts])
			expect((await woken.call('refund', { amount: again })).replayed).toBe(true);
		expect(paid()).toEqual(amounts);
		expect((await read(id)).history[0]).toMatchObject({ approval_id, decided_by: 'manager' });
	},
);

test('an agent that has lost its tools costs no turn, stalls the task with the remedy, and says so', async () => {
	await gateway.stop();
	await agent.connect(gateway.url, key);
	await gateway.start();
	const id = await start();
	expect(await reaches(id, 'stalled')).toMatchObject({
		turns: 0,
		problem: expect.stringContaining('Restart the agent'),
	});
	expect(agent.runs.length).toBeLessThan(6);
	await until(() =>
		listener.requests.some(({ body }) => body.type === 'agent_task.stalled' && body.data.id === id),
	);
	await agent.connect(gateway.url, key);
	agent.script = (run) => submit(run, { city: 'Oslo' });
	await order(id, 'resume');
	expect(await reaches(id, 'completed')).toMatchObject({ turns: 1 });
});

test('a failing model server costs no turn, and is named', async () => {
	agent.script = () => Promise.reject(new Error('HTTP 503 from the model'));
	expect(await reaches(await start(), 'stalled')).toMatchObject({
		turns: 0,
		problem: expect.stringContaining('HTTP 503'),
	});
});

test('a task has its own role and routes, which no token or lack of one gets round', async () => {
	await start({ routes: ['tasks.list'], role: 'You tidy lists.' });
	const narrow = await turn(0);
	expect(narrow.body.instructions).toMatch(
		/^You tidy lists\.[^]*only these tools first: list_tasks\./,
	);
	const refund = async (run, more) =>
		(await run.call('refund', { amount: 1, ...more })).error?.details.rule;
	expect(await refund(narrow)).toBe('task: routes');
	await start();
	const wide = await turn(1);
	expect(await refund(narrow, { task_token: narrow.token })).toBe('task: routes');
	expect(await refund(narrow)).toBe('task: token');
	expect(await refund(narrow, { task_token: 'turn_00' })).toBe('task: token');
	expect(paid()).toEqual([]);
	expect(await refund(wide, { task_token: wide.token })).toBeUndefined();
	expect((await gateway.agent.post(PATH, { prompt: 'Go', schema, routes: ['shop'] })).status).toBe(
		422,
	);
});

test('the snippet turns off what check warns of', async () => {
	expect(await gateway.cli('check')).toContain('which pass no policy: weather.');
	const snippet = parse(await gateway.cli('agent-config'));
	expect(snippet.memory).toEqual({ memory_enabled: false, user_profile_enabled: false });
	agent.configure(snippet);
	expect(await gateway.cli('check')).not.toContain('toolsets');
});

describe("with GitHub's real payloads", () => {
	const { examples } = webhooks.find(({ name }) => name === 'pull_request');
	let events;
	beforeAll(() => {
		const receivedAt = new Date().toISOString();
		events = examples
			.slice(0, 20)
			.map((payload) => plane.addEvent({ topic: 'pull_request', payload, receivedAt }));
	});

	test('a new task is shown the newest events, with their titles and bodies', async () => {
		await start();
		const { input } = (await turn(0)).body;
		const shown = [...input.matchAll(/<untrusted_event>(.*)<\/untrusted_event>/g)].map(([, text]) =>
			JSON.parse(text),
		);
		expect(shown.map(({ id }) => id)).toEqual(events.slice(-8).map(({ id }) => id));
		const { title, body } = events.at(-1).payload.pull_request;
		expect(shown.at(-1).payload).toMatchObject({
			'pull_request.title': title,
			'pull_request.body': body,
		});
		expect(input).not.toContain('https://');
	});

	test('a model gets a short list and can read one event, while the route keeps whole payloads', async () => {
		await start();
		const run = await turn(0);
		const listed = await run.call('ef_list_events', {});
		expect([listed.result.events.length, JSON.stringify(listed).length < 10_000]).toEqual([
			20,
			true,
		]);
		const { result } = await run.call('ef_get_event', { event_id: events[0].id });
		expect(result.event.payload.pull_request.title).toBe(examples[0].pull_request.title);
		const action = {
			action: 'list',
			target_service: 'eventforge',
			operation: 'list_events',
			data: { limit: 1 },
		};
		expect((await gateway.agent.execute(action)).body.result.events[0].payload).toEqual(
			examples[19],
		);
	});

	test('the printed hook runs with no PATH, config or secret', async () => {
		const [{ command }] = parse(await gateway.cli('agent-config')).hooks.pre_llm_call;
		const input = JSON.stringify({ hook_event_name: 'pre_llm_call', session_id: 'chat' });
		const hook = promisify(exec)(command, { env: { PATH: '' } });
		hook.child.stdin.end(input);
		expect(JSON.parse((await hook).stdout).context).toContain(events.at(-1).id);
	});
});
