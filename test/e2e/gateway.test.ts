import { startGateway } from '../support/gateway';
import { closedUrl, startServer } from '../support/server';
import { createTask, refund } from '../support/actions';
import { hermesCredentials, n8n, run } from './support/n8n';
import { builtIn, hermes } from './support/workflow';

let billing, gateway, credentials;
beforeAll(async () => {
	billing = await startServer();
	const apis = { billing: { base_url: billing.url } };
	gateway = await startGateway({ services: { custom_api: { apis } } });
	credentials = await hermesCredentials(gateway.url, { apiKey: gateway.agent.key });
});
beforeEach(() => billing.requests.splice(0));
afterAll(() => Promise.all([gateway.close(), billing.close()]));

async function storedTasks() {
	const list = { action: 'list_tasks', target_service: 'tasks', operation: 'list', data: {} };
	const { body } = await gateway.agent.execute(list);
	expect(body.success).toBe(true);
	return JSON.stringify(body.result);
}

test('Execute Action stores a task, and Dry Run changes nothing', async () => {
	await run([hermes(credentials)], [createTask('For real')]);
	const dryRun = hermes(credentials, { operation: 'dryRunAction' });
	const execution = await run([dryRun], [createTask('Only tried'), refund('dry')]);

	expect(execution.output('Hermes')).toMatchObject([{ status: 'dry_run' }, { status: 'dry_run' }]);
	expect(await storedTasks()).toContain('For real');
	expect(await storedTasks()).not.toContain('Only tried');
	expect(billing.requests).toEqual([]);
});

describe('Execute Action, Create Approval Request, a decision, Execute Approved Action', () => {
	const executeApproved = (more) =>
		hermes(
			credentials,
			{ operation: 'executeApprovedAction', fallbacks: { approvalStatus: 'approved' } },
			{ onError: 'continueRegularOutput', ...more },
		);

	/** A loopback server stands in for the reviewer, and decides when the workflow calls it. */
	async function runChain(action, decision) {
		const reviewer = await startServer(async ({ query }) => {
			if (decision) await gateway.approver.decide(query.id, decision);
			return { body: {} };
		});
		const url = `=${reviewer.url}/?id={{ $json.result.approval_id }}`;
		const nodes = [
			hermes(credentials, { onApprovalRequired: 'returnStatus' }, { name: 'Execute' }),
			hermes(credentials, { operation: 'createApprovalRequest' }, { name: 'Request' }),
			// n8n runs branches from the top down, then left to right, so the decision comes first.
			builtIn('httpRequest', 4.2, { url }, { name: 'Decide' }),
			executeApproved({ name: 'Run', after: ['Request'] }),
			executeApproved({ name: 'Run again', after: ['Request'] }),
		];
		return run(nodes, [action]).finally(reviewer.close);
	}

	test('chains with no field mapping, and runs once although submitted twice', async () => {
		const execution = await runChain(refund('A-1'), 'approve');

		expect(execution.output('Execute')).toMatchObject([{ status: 'approval_required' }]);
		expect(execution.output('Request')).toMatchObject([{ status: 'approval_pending' }]);
		expect(execution.output('Run')).toMatchObject([{ success: true, status: 'completed' }]);
		expect(execution.output('Run again')).toMatchObject([{ success: true, status: 'completed' }]);
		expect(billing.requests).toMatchObject([
			{ method: 'POST', path: '/refunds', body: { order: 'A-1' } },
		]);
	});

	test.each([
		['rejected', 'reject', 'rejected'],
		['not yet decided', undefined, 'approval_required'],
	])('runs nothing that is %s', async (order, decision, status) => {
		const execution = await runChain(refund(order), decision);

		expect(execution.output('Run')).toMatchObject([{ success: false, status }]);
		expect(billing.requests).toEqual([]);
	});
});

test.each(['executeAction', 'executeApprovedAction'])(
	'an agent that writes "approved" itself gets nothing run by %s',
	async (operation) => {
		const action = refund(operation, { approval_status: 'approved', requires_approval: false });

		const execution = await run(
			[hermes(credentials, { operation, onApprovalRequired: 'returnStatus' })],
			[action],
		);

		expect(execution.output('Hermes')).toMatchObject([{ status: 'approval_required' }]);
		expect(billing.requests).toEqual([]);
	},
);

describe('the credential test', () => {
	async function tested(fields) {
		const data = {
			baseUrl: gateway.url,
			authType: 'bearerToken',
			apiKey: gateway.agent.key,
			...fields,
		};
		return n8n.request('POST', '/credentials/test', {
			credentials: { ...credentials.hermesApi, type: 'hermesApi', data },
		});
	}

	test('passes with the gateway', async () => {
		expect(await tested({})).toMatchObject({ status: 'OK' });
	});

	test.each([
		[
			"n8n's own address",
			() => ({ baseUrl: n8n.url, apiKey: 'junk' }),
			/not a Hermes API.*Base URL/,
		],
		['some other API', () => ({ baseUrl: billing.url }), /not a Hermes API/],
		['no scheme', () => ({ baseUrl: new URL(gateway.url).host }), /Base URL must start with/],
		['a trailing /v1', () => ({ baseUrl: `${gateway.url}/v1/` }), /Take \/v1 off/],
		[
			'https to a plain port',
			() => ({ baseUrl: gateway.url.replace('http', 'https') }),
			/Start Base URL with http:/,
		],
		[
			'a wrong port',
			async () => ({ baseUrl: await closedUrl() }),
			/Nothing answers.*port in Base URL/,
		],
		['a wrong key', () => ({ apiKey: 'wrong' }), /does not accept this API Key/],
		['no key', () => ({ authType: 'none' }), /Change Authentication/],
		[
			'a wrong environment',
			async () => ({
				apiKey: await gateway.createKey('trial', 'agent', '--environment', 'staging'),
			}),
			/Change Environment/,
		],
	])('fails with %s, and names the field', async (_, fields, words) => {
		expect(await tested(await fields())).toMatchObject({
			status: 'Error',
			message: expect.stringMatching(words),
		});
	});
});
