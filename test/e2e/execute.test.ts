import { startHermesApi } from '../support/hermesApi';
import { createTask, sendEmail } from '../support/actions';
import { API_KEY, hermesCredentials, run } from './support/n8n';
import { hermes } from './support/workflow';

let api, credentials;
beforeEach(async () => {
	api = await startHermesApi(() => ({ body: { id: 'task-1' } }));
	credentials = await hermesCredentials(api.url);
});
afterEach(() => api.close());

test('a valid action gives one result, and the API sees both tracing headers', async () => {
	const execution = await run([hermes(credentials)], [{ output: JSON.stringify(createTask()) }]);

	expect(api.requests).toMatchObject([
		{ method: 'POST', path: '/v1/actions/execute', body: createTask() },
	]);
	const { headers } = api.requests[0];
	expect(headers).toMatchObject({
		authorization: `Bearer ${API_KEY}`,
		'idempotency-key': expect.stringMatching(/\S/),
		'x-correlation-id': execution.id,
	});
	expect(execution.output('Hermes')).toEqual([
		{
			success: true,
			status: 'completed',
			action: 'create_task',
			target_service: 'tasks',
			operation: 'create',
			result: { id: 'task-1' },
			error: null,
			approval_required: false,
			correlation_id: execution.id,
			idempotency_key: headers['idempotency-key'],
			executed_at: expect.any(String),
		},
	]);
});

describe('malformed Manual JSON', () => {
	const runWith = (onError) =>
		run([
			hermes(credentials, { inputSource: 'manualJson', manualJson: '{"action": ' }, { onError }),
		]);
	const failure = { success: false, status: 'failed', error: { code: 'INVALID_JSON' } };

	test('is a full result under Continue', async () => {
		const results = (await runWith('continueRegularOutput')).output('Hermes');
		expect(results).toMatchObject([failure]);
		expect(Object.keys(results[0])).toHaveLength(11);
		expect(api.requests).toEqual([]);
	});

	test('stops the node under Stop', async () => {
		const execution = await runWith('stopWorkflow');
		expect(execution.status).toBe('error');
		expect(execution.error.message).toContain('INVALID_JSON');
	});

	test('leaves by the error output when that is on', async () => {
		const execution = await runWith('continueErrorOutput');
		expect(execution.output('Hermes', 0)).toEqual([]);
		expect(execution.output('Hermes', 1)).toMatchObject([{ details: failure }]);
	});
});

describe('a blocked action is refused with no request', () => {
	const approved = {
		operation: 'executeApprovedAction',
		fallbacks: { approvalStatus: 'approved' },
	};

	test.each([
		['as it is', sendEmail(), {}, {}],
		['when also allowed', sendEmail(), {}, { allowedActions: 'send_email' }],
		['when approved', sendEmail({ approval_status: 'approved' }), approved, {}],
		['when relabelled', sendEmail({ action: 'say_hello' }), {}, {}],
	])('%s', async (_, action, parameters, options) => {
		const advancedOptions = { blockedActions: 'send_email', ...options };
		const onError = 'continueRegularOutput';
		const node = hermes(credentials, { ...parameters, advancedOptions }, { onError });

		const execution = await run([node], [action]);

		expect(execution.output('Hermes')).toMatchObject([
			{ success: false, error: { code: 'BLOCKED_ACTION' } },
		]);
		expect(api.requests).toEqual([]);
	});
});

test.each(['pending', 'approved'])(
	'a sensitive action that the agent marks %s is held with no request',
	async (approval_status) => {
		const execution = await run([hermes(credentials)], [sendEmail({ approval_status })]);

		expect(execution.output('Hermes')).toMatchObject([
			{ success: false, status: 'approval_required', error: { code: 'APPROVAL_REQUIRED' } },
		]);
		expect(api.requests).toEqual([]);
	},
);

test('Dry Run calls only the dry-run route, with dry_run set', async () => {
	const execution = await run([hermes(credentials, { operation: 'dryRunAction' })], [createTask()]);

	expect(execution.output('Hermes')).toMatchObject([{ success: true, status: 'dry_run' }]);
	expect(api.requests).toMatchObject([{ path: '/v1/actions/dry-run', body: { dry_run: true } }]);
});
