import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { actionOn, createTask, refund } from '../support/actions';
import { startServer } from '../support/server';
import { agentNodes, hermesTool, startModel } from './support/agent';
import { ended, startReviewDesk } from './support/approvals';
import { startN8n } from './support/instance';
import { hermesCredentials, n8n, run } from './support/n8n';
import { rewriteSleeper } from './support/storedExecution';
import { builtIn, chain, hermes } from './support/workflow';

const SAYS_SO = /is version 1, which no longer runs\. Add a new node in its place/;
const refusal = {
	success: false,
	error: { code: 'UNSUPPORTED_VERSION', message: expect.stringMatching(SAYS_SO) },
};
const typeVersion = 1;

describe('a saved version 1 sends nothing', () => {
	let api, credentials;
	beforeAll(async () => {
		api = await startServer();
		credentials = await hermesCredentials(api.url);
	});
	afterEach(() => expect(api.requests).toEqual([]));
	afterAll(() => api.close());

	const dryRun = (onError) =>
		run([hermes(credentials, { dryRun: true }, { typeVersion, onError })], [createTask()]);

	test('as a node, which stops', async () => {
		const { status, error } = await dryRun('stopWorkflow');
		expect([status, error.description]).toEqual(['error', expect.stringMatching(SAYS_SO)]);
	});

	test('as a node that continues on a failure', async () => {
		expect((await dryRun('continueRegularOutput')).output('Hermes')).toMatchObject([refusal]);
	});

	test.each([2.2, 3])('as a tool of Agent %s', async (version) => {
		const call = { tool: 'Hermes', args: { action: JSON.stringify(createTask()) } };
		const model = await startModel([call, 'Done.']);
		const tool = hermesTool(credentials, {}, { typeVersion });
		await run(await agentNodes(version, model, [tool])).finally(model.close);
		expect(JSON.parse(model.toolReplies()[0])).toMatchObject([refusal]);
	});

	test.each([{ mode: 'actions', routes: 'shop.ship' }, { events: ['approval.decided'] }])(
		'as a trigger with %j, which cannot be published',
		async (parameters) => {
			const type = 'n8n-nodes-hermes.hermesTrigger';
			const trigger = { name: 'Trigger', type, typeVersion, webhookId: randomUUID() };
			const workflow = await n8n.createWorkflow(
				chain('Old', [{ ...trigger, parameters, credentials }]),
			);
			// n8n 1 refuses at once, and n8n 2 reports it afterwards.
			const said = await n8n.activate(workflow).then(
				async () =>
					JSON.stringify(await n8n.request('GET', `/workflows/${workflow.id}/publication-status`)),
				({ message }) => message,
			);
			expect(said).toMatch(SAYS_SO);
		},
	);
});

test('a version 1 node that wakes says so, and does not claim that nothing ran', async () => {
	const desk = await startReviewDesk();
	try {
		const credentials = await hermesCredentials(desk.gateway.url, {
			apiKey: desk.gateway.agent.key,
		});
		const node = hermes(credentials, {}, { onError: 'continueRegularOutput' });
		const { id } = await run([node], [refund('A'), createTask()]);
		await rewriteSleeper(id, (stored) => {
			stored.workflow.nodes.find(({ name }) => name === 'Hermes').typeVersion = typeVersion;
			stored.data.executionData.nodeExecutionStack[0].node.typeVersion = typeVersion;
			return stored;
		});
		await desk.decide((await desk.pending(1))[0], 'approve');

		expect((await ended(n8n, id)).output('Hermes')).toMatchObject([
			{ ...refusal, status: 'unknown' },
			{ status: 'completed', action: 'create_task' },
		]);
		expect([desk.orders(), desk.stored('tasks').length]).toEqual([['A'], 1]);
	} finally {
		await desk.close();
	}
});

test('a version 1 trigger that was published before the upgrade performs nothing', async () => {
	const [desk, own] = await Promise.all([startReviewDesk(), startN8n()]);
	try {
		const { key } = await desk.gateway.client('shop', 'worker');
		const trigger = {
			name: 'Trigger',
			type: 'n8n-nodes-hermes.hermesTrigger',
			typeVersion: 2,
			webhookId: randomUUID(),
			parameters: { mode: 'actions', routes: 'shop.ship', needsApproval: false },
			credentials: await hermesCredentials(desk.gateway.url, { apiKey: key }, own.client),
		};
		desk.billing.respond = () => ({ body: { shipped: true } });
		const ship = builtIn('httpRequest', 4.2, { url: desk.billing.url });
		await own.client.activate(await own.client.createWorkflow(chain('Old', [trigger, ship])));
		const execute = async (n) =>
			(await desk.gateway.agent.execute(actionOn('shop.ship', { n }))).body;
		expect(await execute(1)).toMatchObject({ status: 'completed' });

		await own.stop();
		const db = new DatabaseSync(join(own.folder, '.n8n/database.sqlite'));
		for (const table of ['workflow_entity', 'workflow_history'])
			db.exec(`UPDATE ${table} SET nodes = json_set(nodes, '$[0].typeVersion', 1)`);
		db.close();
		await own.start();

		const { status, error } = await execute(2);
		expect(status).toBe('failed');
		// n8n either fails to start the trigger, or keeps its address and passes on the refusal.
		expect(own.log + error.message).toMatch(SAYS_SO);
		expect(desk.billing.requests).toHaveLength(1);
	} finally {
		await Promise.all([desk.close(), own.close()]);
	}
}, 300_000);
