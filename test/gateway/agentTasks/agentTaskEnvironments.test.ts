import { rowsOf } from '../../support/gateway';
import { PATH, submit, useAgent } from '../support/agentTasks';

const world = useAgent();

test('a staging task is hidden from production, and cannot act with the agent’s production key', async () => {
	world.client = await world.gateway.client('bot', 'agent', '--environment', 'staging');
	const id = await world.start();
	const run = await world.run(0);
	const answer = await run.call('create_task', { title: 'Live', task_token: run.token });
	await submit(run, { city: 'Oslo' });
	expect(JSON.stringify(answer)).toContain('This task is for staging');
	expect(rowsOf(world.gateway, 'tasks')).toEqual([]);
	expect((await world.gateway.agent.get(`${PATH}/${id}`)).status).toBe(404);
	expect(await world.reaches(id, 'completed')).toMatchObject({
		requester: 'bot',
		environment: 'staging',
	});
});
