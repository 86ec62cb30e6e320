import { createTask, refund } from '../support/actions';
import { ended, startReviewDesk } from './support/approvals';
import { refundOf, startGuarded } from './support/guard';
import { deploy, hermesCredentials } from './support/n8n';
import { canRunQueue, startQueue } from './support/queue';
import { builtIn, hermes } from './support/workflow';

const isSkipped = !canRunQueue() && process.env.CI !== 'true';
if (isSkipped) process.stderr.write('Queue mode is skipped: install Redis and PostgreSQL.\n');

(isSkipped ? describe.skip : describe)('in queue mode', () => {
	const cleanUps = [];
	let client, workers, desk;
	beforeAll(async () => ({ client, workers } = await startQueue(cleanUps)), 480_000);
	afterAll(async () => {
		for (const cleanUp of cleanUps.reverse()) await cleanUp();
	});
	beforeEach(async () => (desk = await startReviewDesk()));
	afterEach(() => desk.close());

	async function waitingNode(parameters = {}) {
		const { url, agent } = desk.gateway;
		const credentials = await hermesCredentials(url, { apiKey: agent.key }, client);
		return hermes(credentials, { onApprovalRequired: 'requestAndWait', ...parameters });
	}

	test('executions with one key, on both workers, share one approval and one call', async () => {
		const node = await waitingNode({ advancedOptions: { idempotencyKey: 'refund-A' } });
		const workflow = await deploy([node], client);
		const startTen = () =>
			Promise.all(Array.from({ length: 10 }, () => workflow.start([refund('A')])));

		const early = await startTen();
		for (const id of early) expect((await client.settledExecution(id)).status).toBe('waiting');
		await desk.decide((await desk.pending(1))[0], 'approve');
		const ids = [...early, ...(await startTen())];

		for (const execution of await Promise.all(ids.map((id) => ended(client, id)))) {
			expect(execution.output('Hermes')).toMatchObject([
				{ status: 'completed', result: { body: { refunded: 'A' } } },
			]);
		}
		expect(desk.orders()).toEqual(['A']);
		expect(workers.map((worker) => ids.some(worker.timesStarted))).toEqual([true, true]);
	}, 300_000);

	test('a guarded call sleeps in a worker, and runs once as it was edited', async () => {
		const world = await startGuarded(client);
		const agent = await world.deploy(world.guard(), [world.refund()]);
		const execution = await agent.play([refundOf('A')]);
		await world.decide('approve', { data: { order: 'A', amount: 120 } });
		await world.ended(execution);
		await world.close();
		expect([world.verdicts(), world.effects]).toEqual([
			['completed'],
			[{ order: 'A', amount: 120 }],
		]);
	}, 300_000);

	test('another worker resumes a wait, with results in order and paired', async () => {
		const value = "={{ $('Input').item.json.ticket }}";
		const assignments = [{ id: '1', name: 'ticket', type: 'number', value }];
		const paired = builtIn('set', 3.4, { assignments: { assignments }, includeOtherFields: true });
		const workflow = await deploy([await waitingNode(), paired], client);
		const outputs = [refund('A'), [refund('B'), createTask(), refund('C')], createTask('Another')];
		const { id, status } = await workflow.run(
			outputs.map((output, ticket) => ({ ticket, output })),
		);
		expect(status).toBe('waiting');

		const [first, second] = workers[0].timesStarted(id) ? workers : workers.toReversed();
		await first.stop();
		const [a, b, c] = await desk.pending(3);
		await desk.decide(c, 'reject');
		await desk.decide(b, 'approve');
		await desk.decide(a, 'approve');

		expect((await ended(client, id)).output('set')).toMatchObject([
			{ ticket: 0, status: 'completed', result: { body: { refunded: 'A' } } },
			{ ticket: 1, status: 'completed', result: { body: { refunded: 'B' } } },
			{ ticket: 1, status: 'completed', action: 'create_task' },
			{ ticket: 1, status: 'rejected' },
			{ ticket: 2, status: 'completed', action: 'create_task' },
		]);
		expect([first.timesStarted(id), second.timesStarted(id)]).toEqual([1, 1]);
		expect(desk.orders().sort()).toEqual(['A', 'B']);
		expect(desk.stored('tasks')).toHaveLength(2);
	});
});
