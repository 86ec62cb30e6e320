import { forgetTask, rememberTask } from '../../../gateway/src/flows/agentTasks/control';
import { openDatabase } from '../../../gateway/src/platform/database/open';
import { ask, PATH, submit, useAgent } from '../support/agentTasks';

describe('an agent in trouble', () => {
	const world = useAgent('0.18', { stall_after: '500ms' });
	const starts = () => world.agent.requests.filter(({ path }) => path === '/v1/runs').length;

	/** As another replica's Telegram door would. */
	async function order(control, id) {
		const db = await openDatabase(world.gateway.env.HERMES_DATABASE_URL);
		const caller = { name: 'manager', role: 'approver' };
		return control({ db, wake() {} }, caller, id).finally(db.close);
	}

	test('a full agent is waited for, without stalling or using a turn', async () => {
		world.agent.capacity = 0;
		const id = await world.start();
		await world.gateway.clock.until(() => starts() >= 3);
		expect(await world.read(id)).toMatchObject({ status: 'queued', problem: 'The agent is full.' });
		world.agent.capacity = 10;
		await submit(await world.run(0), { city: 'Oslo' });
		expect(await world.read(id)).toMatchObject({ status: 'completed', turns: 1 });
	});

	test('an outage stalls a task, remember keeps its history, and forget clears it', async () => {
		const id = await world.start();
		await world.reaches(id, 'running');
		world.agent.isBroken = true;
		const first = await world.run(0);
		await ask(first, 'Which country?');
		const asked = await world.read(id);
		expect((await order(rememberTask, id)).question_id).not.toBe(asked.question_id);
		await world.reply(id, 'Norway');
		expect(await world.reaches(id, 'stalled')).toMatchObject({ turns: 1, outcome: null });
		expect(first.stopped).toBe(false);
		world.agent.isBroken = false;
		await order(rememberTask, id);
		const second = await world.run(1);
		expect(second.text).toContain('Norway');
		await order(forgetTask, id);
		const third = await world.run(2);
		expect(third.text).not.toContain('Norway');
		expect((await submit(second, { city: 'Oslo' })).success).toBe(false);
		await submit(third, { city: 'Lima' });
		expect(await world.read(id)).toMatchObject({ answer: { city: 'Lima' }, turns: 1 });
		expect(world.gateway.log).not.toContain(world.agent.apiKey);
	});

	test('no turn starts while the gateway is paused', async () => {
		await world.gateway.cli('pause');
		const id = await world.start();
		await world.gateway.cli('pause');
		await world.gateway.clock.pass(2000);
		expect(world.agent.runs).toEqual([]);
		await world.gateway.cli('resume');
		await world.reaches(id, 'running');
		await world.client.post(`${PATH}/${id}/cancel`);
	});
});

describe('a slow agent', () => {
	const world = useAgent('newer', { turn_timeout: '200ms', max_turns: 2 });

	test('a turn that runs out of time is stopped and counted', async () => {
		const { history } = await world.reaches(await world.start(), 'failed');
		expect(history.map(({ text }) => text)).toEqual(Array(2).fill('The turn ran out of time.'));
	});
});
