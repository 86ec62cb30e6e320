import { createTask, sendEmail } from '../support/actions';
import { useApi, verdictOf } from '../support/node';

const api = useApi();
const verdict = async (advancedOptions, action, parameters) =>
	verdictOf(await api.result({ advancedOptions, ...parameters }, action));
const HELD = 'APPROVAL_REQUIRED';

test.each([
	['always_require_approval', [HELD, HELD, HELD]],
	['require_approval_for_sensitive_actions', ['completed', HELD, HELD]],
	['allow_safe_actions_only', ['completed', 'UNSAFE_ACTION', 'UNSAFE_ACTION']],
	['full_auto_mode', ['completed', 'completed', HELD]],
])('%s on a plain, a sensitive and a flagged action', async (approvalMode, expected) => {
	const items = [createTask(), sendEmail(), createTask('x', { requires_approval: true })];
	const results = await api.results({}, items, { credential: { approvalMode } });
	expect(results.map(verdictOf)).toEqual(expected);
	expect(api.requests).toHaveLength(expected.filter((cell) => cell === 'completed').length);
});

describe('a blocked action is refused with no request', () => {
	const approved = {
		operation: 'executeApprovedAction',
		fallbacks: { approvalStatus: 'approved' },
	};

	test.each([
		['by its label', { blockedActions: ' SEND_EMAIL ' }, sendEmail(), {}],
		['by a wildcard', { blockedActions: 'crm.*\ngmail.*' }, sendEmail(), {}],
		['though allowed', { blockedActions: 'send_email', allowedActions: '*' }, sendEmail(), {}],
		['though approved', { blockedActions: 'send_email' }, sendEmail(), approved],
		['though relabelled', { blockedActions: 'send_email' }, sendEmail({ action: 'hello' }), {}],
		['though respelled', { blockedActions: 'gmail.send' }, sendEmail({ operation: ' Send' }), {}],
	])('%s', async (_, options, action, parameters) => {
		const result = await api.result({ advancedOptions: options, ...parameters }, action);
		expect(result.error).toMatchObject({
			code: 'BLOCKED_ACTION',
			details: { rule: expect.stringContaining('blockedActions') },
		});
		expect(api.requests).toEqual([]);
	});
});

test.each([
	['tasks.*', createTask(), 'completed'],
	['plan_work', createTask('x', { action: 'plan_work' }), 'completed'],
	['send_email', sendEmail(), HELD],
	['tasks.list', createTask(), 'ACTION_NOT_ALLOWED'],
	['list_tasks', createTask('x', { action: 'list_tasks' }), 'ACTION_NOT_ALLOWED'],
	['plan_work', sendEmail({ action: 'plan_work' }), 'ACTION_NOT_ALLOWED'],
	['crm.*', createTask('x', { action: 'crm.create' }), 'ACTION_NOT_ALLOWED'],
])('the allow list %s on %j gives %s', async (allowedActions, action, expected) => {
	expect(await verdict({ allowedActions }, action)).toBe(expected);
});

test('the sensitive list, a high level and attendees each need approval', async () => {
	const data = { title: 'Talk', start: '2027-01-05T09:00:00Z', end: '2027-01-05T10:00:00Z' };
	const event = { action: 'meet', target_service: 'google_calendar', operation: 'create_event' };
	expect(await verdict({ sensitiveActions: 'create_task' }, createTask())).toBe(HELD);
	expect(await verdict({}, createTask('x', { safety_level: 'High' }))).toBe(HELD);
	expect(await verdict({}, { ...event, data: { ...data, attendees: ['a@b.co'] } })).toBe(HELD);
	expect(await verdict({}, { ...event, data })).toBe('completed');
});

test.each(['pending', 'approved', 'not_required'])(
	'a sensitive action that the agent marks %s is held',
	async (approval_status) => {
		const result = await api.result({}, sendEmail({ approval_status, requires_approval: false }));
		expect(result).toMatchObject({
			status: 'approval_required',
			approval_required: true,
			error: {
				message: 'Action "send_email" requires approval before execution.',
				details: { action: 'send_email' },
			},
			result: { proposed_action: { requires_approval: true, approval_status: 'pending' } },
		});
		expect(api.requests).toEqual([]);
	},
);

test('Execute Approved Action asks the API to verify what needed approval', async () => {
	const operation = 'executeApprovedAction';
	expect(await verdict({}, sendEmail(), { operation })).toBe(HELD);
	await verdict({}, sendEmail({ approval_status: 'approved' }), { operation });
	expect(api.requests).toMatchObject([
		{ path: '/v1/actions/execute-approved', body: { requires_approval: true } },
	]);
});

test('a rejected action stays rejected', async () => {
	const result = await api.result({}, createTask('x', { approval_status: 'rejected' }));
	expect(result).toMatchObject({ status: 'rejected', error: { code: 'APPROVAL_REJECTED' } });
});

test('an unknown service needs Extra Services', async () => {
	const action = { action: 'refund', target_service: 'billing', operation: 'refund' };
	expect(await verdict({}, action)).toBe('UNSUPPORTED_SERVICE');
	expect(await verdict({ extraServices: 'Billing' }, action)).toBe('completed');
});

test('without the built-in catalog, its schemas and sensitive routes do not apply', async () => {
	expect(await verdict({}, sendEmail({ data: {} }))).toBe('VALIDATION_ERROR');
	expect(await verdict({ useBuiltInCatalog: false }, sendEmail({ data: {} }))).toBe('completed');
});

describe('fallbacks', () => {
	test.each([
		[{ requiresApproval: true }, { requires_approval: false }, HELD],
		[{ safetyLevel: 'high' }, { safety_level: 'low' }, HELD],
		[{ safetyLevel: 'low' }, { safety_level: 'critical' }, HELD],
		[{ dryRun: true }, { dry_run: false }, 'dry_run'],
	])('the stricter of %j and %j holds', async (fallbacks, fields, expected) => {
		expect(await verdict({}, createTask('x', fields), { fallbacks })).toBe(expected);
	});

	test("Rejected holds against the input's approved", async () => {
		const parameters = {
			operation: 'executeApprovedAction',
			fallbacks: { approvalStatus: 'rejected' },
		};
		const action = createTask('x', { approval_status: 'approved' });
		expect(await verdict({}, action, parameters)).toBe('APPROVAL_REJECTED');
	});

	const fallbacks = {
		actionName: 'create_task',
		targetService: 'tasks',
		targetOperation: 'create',
		payloadJson: '={{ { title: "For " + $json.name } }}',
	};

	test('make a whole action from an item that holds none', async () => {
		expect(await verdict({}, { name: 'Ana' }, { fallbacks })).toBe('completed');
		expect(api.requests).toMatchObject([{ body: createTask('For Ana') }]);
	});

	test.each([
		[{ output: '{"action": "create_' }, 'INVALID_JSON'],
		[{ output: 'I would rather not.' }, 'NO_ACTION_FOUND'],
		[{ data: { approved: false } }, 'NO_ACTION_FOUND'],
	])('make none from %j', async (item, expected) => {
		expect(await verdict({}, item, { fallbacks })).toBe(expected);
	});

	test('do not send a task to another service', async () => {
		const action = createTask('x', { target_service: undefined });
		const gmail = { fallbacks: { targetService: 'gmail' } };
		expect(await verdict({}, action, gmail)).toBe('MISSING_REQUIRED_FIELD');
	});
});

describe('input sources', () => {
	const text = JSON.stringify(createTask());

	test.each([
		...['output', 'action', 'command', 'hermes_action', 'data'].flatMap((key) => [
			[{}, { [key]: createTask() }],
			[{}, { [key]: text }],
		]),
		[{ inputSource: 'specificField', inputFieldName: 'a.b[1]' }, { a: { b: [0, text] } }],
		[{ inputSource: 'manualJson', manualJson: text }, sendEmail()],
		[{ inputSource: 'manualJson', manualJson: '={{ $json.x }}' }, { x: createTask() }],
	])('%j finds the action in %j', async (parameters, item) => {
		expect(await verdict({}, item, parameters)).toBe('completed');
		expect(api.requests).toMatchObject([{ body: createTask() }]);
	});

	test('a missing field, or a result that proposes nothing, is no action', async () => {
		const field = { inputSource: 'specificField', inputFieldName: 'reply' };
		expect(await verdict({}, createTask(), field)).toBe('NO_ACTION_FOUND');
		expect(await verdict({}, await api.result({}, createTask()))).toBe('NO_ACTION_FOUND');
		expect(api.requests).toHaveLength(1);
	});
});
