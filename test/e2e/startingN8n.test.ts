import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { holdReplies } from '../gateway/support/fixture';
import { createTask } from '../support/actions';
import { rowsOf, startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { until } from '../support/until';
import { startN8n } from './support/instance';
import { deploy, hermesCredentials } from './support/n8n';
import { builtIn, chain, hermes } from './support/workflow';

const folder = mkdtempSync(join(tmpdir(), 'hermes-start-'));
let gateway, provider, startUp, instance;

beforeAll(async () => {
	[gateway, provider, startUp] = await Promise.all([startGateway(), startServer(), startServer()]);
	// n8n awaits this hook after it has begun to take calls, and before it runs what is queued.
	const hooks = join(folder, 'hooks.js');
	writeFileSync(hooks, `module.exports = { n8n: { ready: [() => fetch('${startUp.url}')] } };`);
	// With one execution at a time, a second stays queued for as long as the first runs.
	instance = await startN8n({ EXTERNAL_HOOK_FILES: hooks, N8N_CONCURRENCY_PRODUCTION_LIMIT: '1' });
}, 300_000);
afterAll(async () => {
	await Promise.all([instance, gateway, provider, startUp].map((server) => server?.close()));
	rmSync(folder, { recursive: true });
});

async function publishPerformer() {
	const { client } = instance;
	const worker = await gateway.client('shop', 'worker');
	const trigger = {
		name: 'Trigger',
		type: 'n8n-nodes-hermes.hermesTrigger',
		typeVersion: 2,
		webhookId: randomUUID(),
		parameters: { mode: 'actions', routes: 'shop.ship', needsApproval: false },
		credentials: await hermesCredentials(gateway.url, { apiKey: worker.key }, client),
	};
	const send = builtIn('httpRequest', 4.2, { url: `=${provider.url}/{{ $json.data.order }}` });
	await client.activate(await client.createWorkflow(chain('Ship', [trigger, send])));
}

const ship = async (order) => {
	const action = { action: 'ship', target_service: 'shop', operation: 'ship', data: { order } };
	return (await gateway.agent.execute(action)).body.status;
};

async function queued() {
	const filter = encodeURIComponent(JSON.stringify({ status: ['new'] }));
	return (await instance.client.request('GET', `/executions?filter=${filter}`)).results;
}

/** Restarts n8n, and has `call` arrive before n8n looks for queued executions. */
async function whileStarting(call) {
	await instance.stop();
	startUp.requests.length = provider.requests.length = 0;
	const [finishStarting, answer] = [startUp, provider].map(holdReplies);
	const started = instance.start();
	await until(() => startUp.requests.length, 240_000);

	const first = ship(randomUUID());
	await until(() => provider.requests.length);
	const called = call();
	await until(async () => (await queued()).length);
	finishStarting();
	await started;
	answer();

	expect(await first).toBe('completed');
	const result = await called;
	// It queues behind whatever n8n still means to run.
	expect(await ship(randomUUID())).toBe('completed');
	return result;
}

describe('a call that arrives while n8n starts', () => {
	beforeAll(publishPerformer);

	test('has the trigger perform its action once', async () => {
		expect(['completed', 'unknown']).toContain(await whileStarting(() => ship('A-1')));
		expect(provider.requests.filter(({ path }) => path === '/A-1')).toHaveLength(1);
	}, 400_000);

	test('has a Hermes node run its action once', async () => {
		const { client } = instance;
		const credentials = await hermesCredentials(gateway.url, { apiKey: gateway.agent.key }, client);
		// With Run Again, only the key keeps a second run from acting.
		const node = hermes(credentials, { approvalOptions: { onRepeat: 'run' } });
		const { start } = await deploy([node], client);
		await whileStarting(() => start([createTask('Once')]));
		expect(rowsOf(gateway, 'tasks')).toHaveLength(1);
	}, 400_000);
});
