import { parse } from 'yaml';
import { startServer } from '../../support/server';
import { until } from '../../support/until';
import { ask, PATH, schema, submit, useAgent } from '../support/agentTasks';

describe.each(['0.18', 'newer'])('with agent %s', (generation) => {
	const world = useAgent(generation, { max_turns: 3 });

	test('question, reply, wrong result and corrected result, each in a fresh run', async () => {
		const listener = await startServer();
		const id = await world.start({ context: { trip: 'spring' }, callback_url: listener.url });
		const first = await world.run(0);
		const calls = await Promise.all(Array.from({ length: 9 }, () => ask(first, 'Which country?')));
		expect(calls.filter(({ success }) => success)).toHaveLength(1);
		const { question, question_id } = await world.reaches(id, 'waiting_for_reply');
		expect(question).toBe('Which country?');
		expect((await world.reply(id, 'Peru', 'qst_old')).status).toBe(409);
		expect((await world.reply(id, 'Norway', question_id)).status).toBe(200);
		expect((await world.reply(id, 'Peru')).status).toBe(409);
		const second = await world.run(1);
		expect((await submit(first, { city: 'Stale' })).success).toBe(false);
		expect((await submit(second, { town: 'Oslo' })).error).toContain('result.city');
		const third = await world.run(2);
		expect(third.body.input).toMatch(
			/Pick a city.*spring.*required.*country.*Norway.*result\.city.*town/s,
		);
		await submit(third, '```json\n{"city": "Oslo"}\n```');
		const task = await world.read(id);
		expect(task.outcome).toMatchObject({ success: true, result: { answer: { city: 'Oslo' } } });
		expect(task.history.map(({ type }) => type).join()).toBe('question,reply,failed_turn,result');
		const labels = world.agent.runs.flatMap(({ token, body }) => [token, body.session_id]);
		expect(new Set(labels).size).toBe(6);
		await until(() => listener.requests.length === 1);
		await listener.close();
	});

	test('two tasks do not mix', async () => {
		world.agent.script = async (run) => {
			await until(() => world.agent.runs.length === 2);
			await submit(run, { city: /Say (\w+)/.exec(run.text)[1] });
		};
		const cities = ['Lima', 'Rome'];
		const ids = await Promise.all(cities.map((city) => world.start({ prompt: `Say ${city}` })));
		const tasks = await Promise.all(ids.map((id) => world.reaches(id, 'completed')));
		expect(tasks.map(({ answer }) => answer.city)).toEqual(cities);
	});

	test('killing the gateway and then the agent mid-turn loses no history', async () => {
		const id = await world.start();
		await ask(await world.run(0), 'Which country?');
		await world.reply(id, 'Norway');
		await world.reaches(id, 'running');
		await world.gateway.stop('SIGKILL');
		await world.gateway.start();
		world.agent.crash();
		const third = await world.run(2);
		expect(third.text).toMatch(generation === 'newer' ? /Norway.*interrupted/s : /Norway.*lost/s);
		await submit(third, { city: 'Oslo' });
		expect(await world.read(id)).toMatchObject({ status: 'completed', turns: 3 });
	});

	test('a final text is read, and the turns are bounded', async () => {
		world.agent.script = async ({ text }) =>
			text.includes('Good') ? '<think>{"city":"Rome"}</think> Here: {"city":"Oslo"}' : 'Oslo!';
		const good = await world.start({ prompt: 'Good' });
		expect((await world.outwaits(good, 'completed')).answer).toEqual({ city: 'Oslo' });
		expect(await world.outwaits(await world.start(), 'failed')).toMatchObject({
			turns: 3,
			outcome: { success: false, error: { code: 'TASK_FAILED' } },
		});
	});
});

describe('requests', () => {
	const world = useAgent('0.18', { max_turns: 1 });

	test('a final text that leaves doubt is no answer, even under a schema that takes anything', async () => {
		const texts = [
			'{"city":"Oslo"} or {"city":"Rome"}',
			'<think>{"city":"Oslo"}</think> No idea.',
			'{"city":"Oslo"} {"city":"Ro',
			'{"name":"mcp__gateway__ask_user","arguments":{"question":"Where?"}}',
		];
		world.agent.script = async ({ text }) => texts[/Text (\d)/.exec(text)[1]];
		for (const n of texts.keys()) {
			const id = await world.start({ prompt: `Text ${n}`, schema: {} });
			expect(await world.outwaits(id, 'failed')).toMatchObject({ status: 'failed', answer: null });
		}
	});

	test('an empty question leaves the turn open, and one in the last turn fails the task', async () => {
		const id = await world.start();
		const run = await world.run(0);
		expect((await ask(run, ' ')).error.code).toBe('VALIDATION_ERROR');
		await ask(run, 'Where?');
		expect(await world.read(id)).toMatchObject({ status: 'failed', question: null });
	});

	test('a key gives one task, which only its owner sees and can cancel', async () => {
		const id = await world.start({ idempotency_key: 'one' });
		const again = (prompt) =>
			world.client.post(PATH, { prompt, schema }, { 'idempotency-key': 'one' });
		expect(await again('Pick a city')).toMatchObject({ status: 201, body: { id } });
		expect((await again('Other')).status).toBe(422);
		const run = await world.run(0);
		const stranger = await world.gateway.client('stranger', 'agent');
		expect((await stranger.post(`${PATH}/${id}/cancel`)).status).toBe(404);
		const { body } = await world.client.post(`${PATH}/${id}/cancel`);
		expect(body.outcome.error.code).toBe('TASK_CANCELLED');
		expect((await submit(run, { city: 'Late' })).success).toBe(false);
		expect((await world.client.get(`${PATH}?status=cancelled`)).body.data).toEqual([body]);
	});

	test.each([
		[{ schema: { type: 'town' } }, 'INVALID_SCHEMA'],
		[{ prompt: ' ' }, 'VALIDATION_ERROR'],
		[{ callback_url: 'not an address' }, 'CALLBACK_NOT_ALLOWED'],
	])('%j is refused', async (more, code) => {
		const { body } = await world.client.post(PATH, { prompt: 'Go', schema, ...more });
		expect(body.error.code).toBe(code);
	});

	test('agent-config prints YAML that points at this gateway', async () => {
		expect(parse(await world.gateway.cli('agent-config'))).toMatchObject({
			mcp_servers: { gateway: { url: `${world.gateway.url}/mcp` } },
			platform_toolsets: { api_server: ['gateway'] },
			tools: { tool_search: { enabled: 'off' } },
		});
	});
});
