import { randomUUID } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import example from '../../examples/perform-gmail.json';
import { rowsOf, startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { runSql } from '../support/store';
import { hermesCredentials, n8n, run } from './support/n8n';
import { builtIn, chain, hermes } from './support/workflow';

let gateway, provider, worker, credentials;
beforeAll(async () => {
	[gateway, provider] = await Promise.all([startGateway(), startServer()]);
	worker = await gateway.client('mailer', 'worker');
	credentials = await hermesCredentials(gateway.url, { apiKey: worker.key });
});
beforeEach(() => {
	provider.requests.length = 0;
	provider.respond = () => ({ body: { id: 'sent-1' } });
});
afterAll(() => Promise.all([gateway.close(), provider.close()]));

const send = (more) =>
	builtIn(
		'httpRequest',
		4.2,
		{
			method: 'POST',
			url: provider.url,
			sendBody: true,
			specifyBody: 'json',
			jsonBody: '={{ $json.data ?? {} }}',
		},
		more,
	);
const wait = (amount, unit) => builtIn('wait', 1.1, { amount, unit }, { webhookId: randomUUID() });

/** An active workflow of these steps, behind the example's trigger, which here asks nobody. */
async function performer(steps, route = `shop.${randomUUID()}`) {
	const trigger = example.nodes.find(({ type }) => type.endsWith('hermesTrigger'));
	const parameters = { ...trigger.parameters, routes: route, needsApproval: false };
	const first = { ...trigger, webhookId: randomUUID(), parameters, credentials };
	const nodes = [first, ...steps];
	const workflow = await n8n.createWorkflow(chain(route, nodes));
	await n8n.activate(workflow);
	const [target_service, operation] = route.split('.');
	const action = { action: 'act', target_service, operation, data: { n: 1 } };
	const claim = rowsOf(gateway, 'subscriptions').find(({ events }) => events.includes(route));
	return {
		workflow,
		action,
		claim,
		trigger: trigger.name,
		execute: async () => (await gateway.agent.execute(action)).body,
	};
}

test('a workflow performs an approved gmail.send once, and the caller gets its output', async () => {
	const { action } = await performer([send()], 'gmail.send');
	const email = {
		...action,
		data: { to: 'zoe@example.com', subject: 'Grüße 📦', body: '{{ 1 }}' },
	};
	expect((await gateway.agent.execute(email)).body.status).toBe('approval_required');
	const { approval_id } = (await gateway.agent.post('/v1/approvals', email)).body.result;
	await gateway.approver.decide(approval_id, 'approve');
	const caller = hermes(await hermesCredentials(gateway.url, { apiKey: gateway.agent.key }), {
		operation: 'executeApprovedAction',
		fallbacks: { approvalStatus: 'approved' },
	});
	const execution = await run(
		[caller],
		[
			{ ...email, approval_id },
			{ ...email, approval_id },
		],
	);
	const sent = { status: 'completed', result: { id: 'sent-1' } };
	expect(execution.output('Hermes')).toMatchObject([sent, sent]);
	expect(provider.requests.map(({ body }) => body)).toEqual([
		{ ...email.data, to: [email.data.to] },
	]);
});

test('an inactive workflow is a clean failure, also if its claim was left behind', async () => {
	const { workflow, claim, execute } = await performer([send()]);
	await n8n.deactivate(workflow);
	expect((await worker.get(`/v1/claims/${claim.id}`)).status).toBe(404);
	expect((await execute()).status).toBe('failed');
	await worker.post('/v1/claims', { url: claim.url, routes: JSON.parse(claim.events) });
	expect(await execute()).toMatchObject({
		status: 'failed',
		error: { message: expect.stringContaining('not active') },
	});
	expect(provider.requests).toEqual([]);
});

test.each([
	['fails', { status: 400, body: {} }, {}, 'failed midway', 1],
	[
		'continues on fail',
		{ status: 400, body: {} },
		{ onError: 'continueRegularOutput' },
		'holds an error',
		1,
	],
	[
		'takes its error output',
		{ status: 400, body: {} },
		{ onError: 'continueErrorOutput' },
		'no output',
		1,
	],
	['gives nothing', { body: [] }, {}, 'no output', 1],
	['is disabled', {}, { disabled: true }, 'unchanged', 0],
])('a last node that %s leaves the outcome unknown', async (_, reply, more, cause, calls) => {
	provider.respond = () => reply;
	const { status, error } = await (await performer([send(more)])).execute();
	expect([status, error?.message]).toEqual(['unknown', expect.stringContaining(cause)]);
	expect(provider.requests).toHaveLength(calls);
});

test('a workflow that would sleep is not started, and a short wait is sat out', async () => {
	const { status, error } = await (await performer([send(), wait(1, 'hours')])).execute();
	expect([status, error?.message]).toEqual(['failed', expect.stringContaining('"wait"')]);
	expect(provider.requests).toEqual([]);
	const brief = await performer([wait(0.1, 'seconds'), send()]);
	expect((await brief.execute()).result).toMatchObject({ id: 'sent-1' });
});

test('a repeated id, a wrong signature and a test run start nothing', async () => {
	const { claim, workflow, trigger } = await performer([send()]);
	const post = async (secret) => {
		const [body, now] = ['{"data":{"n":1}}', new Date()];
		const headers = {
			'content-type': 'application/json',
			'webhook-id': 'exe_1',
			'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
			'webhook-signature': new Webhook(secret).sign('exe_1', now, body),
		};
		return (await fetch(claim.url, { method: 'POST', headers, body })).status;
	};
	expect(await post(`whsec_${Buffer.alloc(32).toString('base64')}`)).toBe(401);
	expect((await Promise.all([post(claim.secret), post(claim.secret)])).sort()).toEqual([200, 409]);
	expect(provider.requests).toHaveLength(1);
	const saved = await n8n.request('GET', `/workflows/${workflow.id}`);
	await expect(n8n.runManually({ ...saved, active: false }, trigger)).rejects.toThrow(
		'A test run receives no actions',
	);
	expect((await worker.get(`/v1/claims/${claim.id}`)).status).toBe(200);
});

test('n8n answers for a sleeping workflow as if it had ended, which is why none is started', async () => {
	const path = randomUUID();
	const answering = {
		httpMethod: 'POST',
		path,
		responseMode: 'lastNode',
		responseData: 'allEntries',
	};
	const nodes = [builtIn('webhook', 2, answering, { webhookId: path }), send(), wait(1, 'hours')];
	await n8n.activate(await n8n.createWorkflow(chain(path, nodes)));
	expect(await n8n.callWebhook(path, {})).toEqual([{ id: 'sent-1' }]);
});

describe('a described route', () => {
	async function described(route, parameters, steps, own = credentials) {
		const trigger = {
			name: 'Trigger',
			type: 'n8n-nodes-hermes.hermesTrigger',
			typeVersion: 2,
			webhookId: randomUUID(),
			credentials: own,
			parameters: { mode: 'actions', routes: route, ...parameters },
		};
		const workflow = await n8n.createWorkflow(chain(route, [trigger, ...steps]));
		await n8n.activate(workflow);
		return workflow;
	}
	const execute = async (operation, data) =>
		(await gateway.agent.execute({ action: 'act', target_service: 'stripe', operation, data }))
			.body;

	test('a route has its fields, and needs approval by default', async () => {
		await described('stripe.refund', { fields: { field: [{ name: 'amount', type: 'number' }] } }, [
			send(),
		]);
		expect((await execute('refund', { sum: 1 })).error.message).toBe(
			'data.amount is required; data.sum is not allowed.',
		);
		expect((await execute('refund', { amount: 999999 })).status).toBe('approval_required');
		expect(provider.requests).toEqual([]);
	});

	test("Report Not Done turns a provider's refusal into a failure with its reason", async () => {
		provider.respond = () => ({ status: 400, body: {} });
		const parameters = {
			resource: 'execution',
			operation: 'reportNotDone',
			reason: 'The card was declined.',
		};
		await described('stripe.charge', { needsApproval: false }, [
			send({ onError: 'continueRegularOutput' }),
			hermes(undefined, {}, { parameters }),
		]);
		expect(await execute('charge', {})).toMatchObject({
			status: 'failed',
			error: { code: 'NOT_DONE', message: 'The card was declined.' },
		});
	});

	test('a workflow whose Hermes node would wait is not started, and the message says what to change', async () => {
		await described('stripe.nested', { needsApproval: false }, [hermes(credentials)]);
		expect((await execute('nested', {})).error.message).toContain(
			"Change that node's On Approval Required.",
		);
	});

	test('a changed key leaves no subscription behind', async () => {
		const own = await hermesCredentials(gateway.url, { apiKey: worker.key });
		const workflow = await described('stripe.moved', {}, [send()], own);
		const data = {
			baseUrl: gateway.url,
			authType: 'bearerToken',
			apiKey: (await gateway.client('successor', 'worker')).key,
		};
		await n8n.request('PATCH', `/credentials/${own.hermesApi.id}`, {
			name: 'Hermes',
			type: 'hermesApi',
			data,
		});
		await n8n.deactivate(workflow);
		// The route is still held for the first name.
		runSql(gateway, "DELETE FROM held_routes WHERE pattern = 'stripe.moved'");
		await n8n.activate(workflow);
		const claims = rowsOf(gateway, 'subscriptions').filter(({ events }) =>
			events.includes('stripe.moved'),
		);
		expect(claims.map(({ owner }) => owner)).toEqual(['successor']);
	});
});
