import { startGateway } from '../../support/gateway';
import { until } from '../../support/until';
import { PATH, submit, useAgent } from '../support/agentTasks';

const world = useAgent('0.18', { max_turns: 1, stall_after: '1m' });
const refund = () => world.start({ prompt: 'Refund order 7', schema: { required: ['ok'] } });
const connect = () => world.agent.connect(world.gateway.url, world.key);
const LOST_TOOLS = {
	status: 'stalled',
	turns: 0,
	answer: null,
	problem: expect.stringContaining('Restart the agent'),
};
const OK = '{"ok":true}';

/** The gateway notes a contact at most once a minute. */
beforeEach(() => (world.gateway.clock.advance(61_000), connect()));

test.each([
	['prose', 'I have no tool for that.'],
	['a fitting answer', OK],
	['an answer that does not fit', '{"error":"no tools"}'],
	['a call written as text', '{"name":"submit_result","arguments":{"result":{"ok":true}}}'],
])('just after the link was down, %s is no result and costs no turn', async (_, reply) => {
	world.agent.withoutTools = () => reply;
	world.agent.loseTools();
	const id = await refund();
	expect(await world.outwaits(id, 'stalled')).toMatchObject(LOST_TOOLS);
	await connect();
	world.agent.script = (run) => submit(run, { ok: false });
	await world.client.post(`${PATH}/${id}/resume`);
	expect(await world.reaches(id, 'completed')).toMatchObject({ answer: { ok: false }, turns: 1 });
});

test('an agent that started before the gateway completes nothing', async () => {
	await world.gateway.stop();
	await connect();
	await world.gateway.start();
	world.agent.withoutTools = () => OK;
	expect(await world.outwaits(await refund(), 'stalled')).toMatchObject(LOST_TOOLS);
});

test('tools that come back during a run do not vouch for its reply', async () => {
	world.agent.withoutTools = async () => {
		if (world.agent.runs.length === 1) return OK;
		world.gateway.clock.advance(61_000);
		await connect();
		return OK;
	};
	world.agent.loseTools();
	const id = await refund();
	await world.gateway.clock.until(() => world.agent.runs.length === 2);
	expect(await world.reaches(id, 'stalled')).toMatchObject(LOST_TOOLS);
});

test.each([
	'',
	'(empty)',
	'⚠️ No reply: the model returned empty content after retries and any fallback providers.',
	`⚠️ The model produced only internal reasoning and no final answer, despite retries. ${OK}`,
])("the reply %j is the model server's fault, and costs no turn", async (reply) => {
	world.agent.script = () => reply;
	expect(await world.outwaits(await refund(), 'stalled')).toMatchObject({
		status: 'stalled',
		turns: 0,
		problem: expect.stringMatching(/empty reply.*model server/),
	});
});

test('another MCP client does not vouch for the agent, even while no key is known as its own', async () => {
	const other = await startGateway({ agent: { ...world.agent.config, stall_after: '2m' } });
	try {
		const list = () => other.agent.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/list' });
		world.agent.withoutTools = () => OK;
		world.agent.loseTools();
		const { id } = (await other.agent.post(PATH, { prompt: 'Refund', schema: {} })).body;
		const read = async () => (await other.agent.get(`${PATH}/${id}`)).body;
		await until(() => world.agent.runs[0]?.stopped);
		expect((await list()).status).toBe(200);
		other.clock.advance(121_000);
		await until(async () => !['queued', 'running'].includes((await read()).status));
		await until(() => world.agent.runs.every(({ stopped }) => stopped));
		expect(await read()).toMatchObject(LOST_TOOLS);
	} finally {
		await other.close();
	}
});

test('a model that forgot to submit is reminded, at no cost', async () => {
	world.agent.script = (run) =>
		run.text.includes('called no tool') ? submit(run, { ok: false }) : OK;
	const task = await world.reaches(await refund(), 'completed');
	expect(task).toMatchObject({ answer: { ok: false }, turns: 1 });
});

test('the reply of a run that took an action is its result at once', async () => {
	world.agent.script = async (run) => (await run.call('list_tasks', {}), OK);
	expect((await world.reaches(await refund(), 'completed')).answer).toEqual({ ok: true });
	expect(world.agent.runs).toHaveLength(1);
});
