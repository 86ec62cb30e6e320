import { randomUUID } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { task } from '../gateway/support/fixture';
import { rowsOf } from '../support/store';
import { startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { until } from '../support/until';
import { startN8n } from './support/instance';
import { hermesCredentials, n8n } from './support/n8n';
import { builtIn, chain } from './support/workflow';

let gateway;
let sink;

beforeAll(async () => {
	[gateway, sink] = await Promise.all([startGateway(), startServer()]);
});
afterAll(() => Promise.all([gateway.close(), sink.close()]));

/** A workflow that posts each event to the sink, with an agent key of its own. */
async function listener(events, client = n8n, baseUrl = gateway.url) {
	const name = randomUUID();
	const agent = await gateway.client(name, 'agent');
	const trigger = {
		name: 'Trigger',
		type: 'n8n-nodes-hermes.hermesTrigger',
		typeVersion: 2,
		webhookId: name,
		parameters: { events },
		credentials: await hermesCredentials(baseUrl, { apiKey: agent.key }, client),
	};
	const post = builtIn('httpRequest', 4.2, {
		method: 'POST',
		url: `${sink.url}/${name}`,
		sendBody: true,
		specifyBody: 'json',
		jsonBody: '={{ $json }}',
	});
	const workflow = await client.createWorkflow(chain(name, [trigger, post]));
	const heard = () => sink.requests.filter(({ path }) => path === `/${name}`).map((r) => r.body);
	return {
		workflow,
		heard,
		hears: (id) => until(() => heard().find(({ data }) => data.id === id), 60_000),
		ask: async (data) => (await agent.post('/v1/approvals', task(data))).body.result.approval_id,
		subscriptions: () => rowsOf(gateway, 'subscriptions').filter(({ owner }) => owner === name),
	};
}

test('it subscribes while active, and outputs the chosen events', async () => {
	const { workflow, heard, hears, ask, subscriptions } = await listener(['approval.decided']);
	for (const round of [1, 2]) {
		await n8n.activate(workflow);
		const id = await ask({ title: `Zoë's "order" 📦 ${round}` });
		await gateway.approver.decide(id, 'reject');
		expect(await hears(id)).toEqual({
			id: expect.stringMatching(/^msg_/),
			type: 'approval.decided',
			timestamp: expect.any(String),
			data: expect.objectContaining({ id, status: 'rejected', decided_by: 'manager' }),
		});
		expect(heard()).toHaveLength(round);
		await n8n.deactivate(workflow);
		expect(subscriptions()).toMatchObject([{ details: expect.stringContaining('ends_at') }]);
	}
});

test('an event between unpublishing and publishing again arrives', async () => {
	const { workflow, hears, ask, subscriptions } = await listener(['approval.requested']);
	await n8n.activate(workflow);
	await n8n.deactivate(workflow);
	const id = await ask();
	await n8n.activate(workflow);
	await hears(id);
	expect(subscriptions()).toMatchObject([{ id: expect.any(String) }]);
	expect(String(subscriptions()[0].details)).not.toContain('ends_at');
});

test('a bad, stale or repeated delivery starts nothing', async () => {
	const { workflow, heard, hears, subscriptions } = await listener(['*']);
	await n8n.activate(workflow);
	const [{ url, secret }] = subscriptions();
	const post = async (id, { key = secret, at = new Date(), change = (text) => text, headers }) => {
		// Spaced as no serializer would, so only the raw bytes verify.
		const text = `{ "type" : "approval.requested",  "data": {"id": "${id}"} }`;
		const signed = {
			'content-type': 'application/json',
			'webhook-id': id,
			'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
			'webhook-signature': new Webhook(key).sign(id, at, text),
		};
		const request = { method: 'POST', headers: { ...signed, ...headers }, body: change(text) };
		return (await fetch(url, request)).status;
	};
	const faults = {
		otherKey: { key: `whsec_${Buffer.alloc(32, 1).toString('base64')}` },
		changedBody: { change: (text) => text.replace('requested', 'decided') },
		noBody: { change: () => undefined },
		changedId: { headers: { 'webhook-id': 'other' } },
		unsigned: { headers: { 'webhook-signature': '' } },
		stale: { at: new Date(Date.now() - 600_000) },
		future: { at: new Date(Date.now() + 600_000) },
	};
	for (const [name, fault] of Object.entries(faults)) {
		expect([name, await post(name, fault)]).toEqual([name, 401]);
	}
	for (const id of ['first', 'first', 'last']) {
		expect(await post(id, {})).toBe(200);
		await hears(id);
	}
	expect(heard().map(({ id }) => id)).toEqual(['first', 'last']);
});

test('a test run in the editor hears one event and leaves the active workflow alone', async () => {
	const { workflow, heard, ask, subscriptions } = await listener(['approval.requested']);
	await n8n.activate(workflow);
	const active = subscriptions();
	const saved = await n8n.request('GET', `/workflows/${workflow.id}`);
	await n8n.runManually({ ...saved, active: false }, 'Trigger');
	expect(subscriptions()).toHaveLength(2);
	const id = await ask();
	await until(() => heard().length === 2 && subscriptions().length === 1);
	expect(heard().map(({ data }) => data.id)).toEqual([id, id]);
	expect(subscriptions()).toEqual(active);
});

test('an API without events is named as the cause', async () => {
	const api = await startServer(() => ({ status: 404, body: 'Not Found' }));
	const { workflow } = await listener(['*'], n8n, api.url);
	const run = n8n.runManually(workflow, 'Trigger').finally(api.close);
	await expect(run).rejects.toThrow('This Hermes API does not offer events');
});

test('events from while n8n was down arrive, also if n8n starts before the gateway', async () => {
	const instance = await startN8n();
	try {
		const { workflow, heard, hears, ask } = await listener(['*'], instance.client);
		await instance.client.activate(workflow);

		await instance.stop('SIGTERM');
		const afterStop = await ask();
		await instance.start();
		await hears(afterStop);

		await instance.stop('SIGKILL');
		const afterKill = await ask();
		await gateway.stop();
		await instance.start();
		await gateway.start();
		await hears(afterKill);

		expect(heard().map(({ data }) => data.id)).toEqual([afterStop, afterKill]);
	} finally {
		await instance.close();
	}
}, 400_000);
