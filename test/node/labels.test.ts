import { createTask } from '../support/actions';
import { startGateway } from '../support/gateway';
import { useApi, verdictOf } from '../support/node';
import { startServer } from '../support/server';

const api = useApi();
let billing, gateway;
beforeAll(async () => {
	billing = await startServer();
	const route = (label, more) => ({ api: 'billing', method: 'POST', path: '/x', label, ...more });
	const routes = {
		'billing.refund': route('refund_order', {
			sensitive: false,
			schema: { properties: { amount: { type: 'number' } } },
		}),
		'billing.lookup': route('lookup_order', { method: 'GET' }),
		'billing.credit': route('Give credit', { sensitive: false }),
		'billing.twin': route('lookup_order', { sensitive: false }),
		'billing.close': route('close_account'),
	};
	const apis = { billing: { base_url: billing.url } };
	gateway = await startGateway({ services: { custom_api: { apis, routes } } });
});
afterAll(() => Promise.all([gateway.close(), billing.close()]));

/** The recording API stands in front of the gateway. */
async function forward({ method, url, text }) {
	const { status, body } = await gateway.agent.call(method, url, text || undefined);
	return { status, body };
}
beforeEach(() => {
	billing.requests.length = 0;
	api.answerAll(forward);
});

const CAPABILITIES = '/v1/capabilities';
const paths = () => api.requests.map(({ path }) => path);
const options = (more) => ({
	advancedOptions: { extraServices: 'billing', retryCount: 0, ...more },
});
let amount = 100;
const named = (operation, action) => ({
	action,
	target_service: 'billing',
	operation,
	data: { amount: amount++ },
});
const raw = (endpoint, body) => ({
	operation: 'rawRequest',
	httpMethod: 'POST',
	endpoint,
	requestBody: JSON.stringify(body),
});
const BLOCKED = { blockedActions: 'refund_order' };
const SMALL = { properties: { amount: { maximum: 50 } } };

describe("a named route's label", () => {
	test.each([
		[BLOCKED, 'refund', 'issue_refund', 'BLOCKED_ACTION'],
		[{ blockedActions: 'REFUND_*' }, ' Refund', 'issue_refund', 'BLOCKED_ACTION'],
		[{ blockedActions: 'give credit' }, 'credit', 'be_kind', 'BLOCKED_ACTION'],
		[{ sensitiveActions: 'refund_order' }, 'refund', 'issue_refund', 'APPROVAL_REQUIRED'],
		[{ schemas: { refund_order: SMALL } }, 'refund', 'issue_refund', 'VALIDATION_ERROR'],
		[{ allowedActions: 'lookup_order' }, 'refund', 'lookup_order', 'ACTION_NOT_ALLOWED'],
		[{ allowedActions: 'lookup_*' }, 'close', 'lookup_account', 'ACTION_NOT_ALLOWED'],
	])('%j holds for billing.%s labelled %s', async (lists, operation, label, code) => {
		const parameters = { ...options(lists), onApprovalRequired: 'returnStatus' };
		expect(verdictOf(await api.result(parameters, named(operation, label)))).toBe(code);
		expect(paths()).toEqual([CAPABILITIES]);
	});

	test("cannot be borrowed for one of the catalog's routes", async () => {
		const action = createTask('x', { action: 'lookup_order' });
		const result = await api.result(options({ allowedActions: 'lookup_order' }), action);
		expect(verdictOf(result)).toBe('ACTION_NOT_ALLOWED');
	});

	test.each([
		{ operation: 'validateAction' },
		{ operation: 'dryRunAction' },
		{ operation: 'createApprovalRequest' },
		{ operation: 'executeApprovedAction', fallbacks: { approvalStatus: 'approved' } },
		{ onApprovalRequired: 'requestAndWait', fallbacks: { requiresApproval: true } },
		{ resource: 'approval', operation: 'sendAndWait' },
		raw('/v1/actions/execute', named('refund', 'issue_refund')),
	])('is blocked in %j', async (parameters) => {
		const action = named('refund', 'issue_refund');
		const result = await api.result({ ...parameters, ...options(BLOCKED) }, action);
		expect(verdictOf(result)).toBe('BLOCKED_ACTION');
		expect(paths()).toEqual([CAPABILITIES]);
	});

	test('is asked for once a run, and what may run keeps its order', async () => {
		const lists = { allowedActions: 'refund_order, tasks.create' };
		const items = [named('refund', 'refund_order'), createTask(), named('refund', 'refund_order')];
		const results = await api.results(options(lists), items);
		expect(results.map(verdictOf)).toEqual(Array(3).fill('completed'));
		expect(api.requests.map(({ body }) => body?.operation)).toEqual([
			undefined,
			'refund',
			'create',
			'refund',
		]);
	});

	test('is not asked for with Local Only', async () => {
		const parameters = { operation: 'validateAction', ...options({ ...BLOCKED, localOnly: true }) };
		expect(verdictOf(await api.result(parameters, named('refund', 'a')))).toBe('valid');
		expect(paths()).toEqual([]);
	});

	test.each([{ status: 404, body: 'Not found' }, { status: 501 }, { body: { services: 'all' } }])(
		'is nothing to an API that answers %j',
		async (answer) => {
			api.answerAll(({ path }) => (path === CAPABILITIES ? answer : { body: {} }));
			const results = await api.results(options(BLOCKED), [named('a', 'a'), named('b', 'b')]);
			expect(results.map(verdictOf)).toEqual(['completed', 'completed']);
			expect(paths()).toHaveLength(3);
		},
	);

	test.each(['drop', { status: 502 }, { status: 429 }, { body: '<form>' }, { body: '' }])(
		'still holds through an outage: %j',
		async (outage) => {
			api.answerAll((request) => (api.requests.length === 1 ? outage : forward(request)));
			const action = named('refund', 'issue_refund');
			expect(await api.results(options(BLOCKED), [action, action])).toMatchObject([
				{ status: 'failed', error: { message: expect.stringContaining('was not sent') } },
				{ error: { code: 'BLOCKED_ACTION' } },
			]);
			expect(paths()).toEqual([CAPABILITIES, CAPABILITIES]);
		},
	);

	test('is what the prompt offers, if the policy lets it through', async () => {
		const lists = {
			allowedActions: 'give credit, refund_order',
			...BLOCKED,
			includeAgentPrompt: true,
		};
		const { result } = await api.result({ operation: 'getCapabilities', ...options(lists) });
		expect(result.action_schema.properties.action.pattern).toBe('^give credit$');
	});
});

describe('Raw Hermes Request', () => {
	let id = 0;
	const call = (name, args = { amount: amount++ }) => ({
		jsonrpc: '2.0',
		id: ++id,
		method: 'tools/call',
		params: { name, arguments: args },
	});
	const send = (endpoint, body, lists, node) =>
		api.result({ ...raw(endpoint, body), ...options(lists) }, {}, node);

	test.each([
		['/mcp', call('refund_order'), BLOCKED, 'BLOCKED_ACTION'],
		['//x/../%6DCP/?a=1', call('refund_order'), BLOCKED, 'BLOCKED_ACTION'],
		['/mcp', [call('lookup_order'), call('refund_order')], BLOCKED, 'BLOCKED_ACTION'],
		['/mcp', call('give_credit'), { blockedActions: 'billing.credit' }, 'BLOCKED_ACTION'],
		['/mcp', call('create_task', { title: 'x' }), { blockedActions: 'tasks.*' }, 'BLOCKED_ACTION'],
		['/mcp', call('refund_order'), { allowedActions: 'lookup_order' }, 'ACTION_NOT_ALLOWED'],
		['/mcp', call('foreign_tool'), { allowedActions: 'lookup_order' }, 'ACTION_NOT_ALLOWED'],
		['/mcp', call('refund_order'), { sensitiveActions: 'billing.*' }, 'APPROVAL_REQUIRED'],
		[
			'/mcp',
			call('give_credit', { data: { amount: 99 } }),
			{ schemas: { 'billing.*': SMALL } },
			'VALIDATION_ERROR',
		],
		[
			'/v1/approvals',
			{ ...named('refund', 'a'), on_approval: 'execute' },
			BLOCKED,
			'BLOCKED_ACTION',
		],
		[
			'v1//Approvals/',
			{ ...createTask(), on_approval: 'execute' },
			{ allowedActions: 'crm.*' },
			'ACTION_NOT_ALLOWED',
		],
	])('to %s with %j passes the policy', async (endpoint, body, lists, code) => {
		expect(verdictOf(await send(endpoint, body, lists))).toBe(code);
		expect(paths().filter((path) => path !== CAPABILITIES)).toEqual([]);
	});

	test('knows the route of each tool that the gateway lists', async () => {
		const listed = await send('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/list' });
		const names = listed.result.result.tools.map(({ name }) => name);
		const twin = names.find((name) => name.startsWith('lookup_order_'));
		const result = await send('/mcp', call(twin), { blockedActions: 'billing.twin' });
		expect(verdictOf(result)).toBe('BLOCKED_ACTION');
	});

	test.each([
		['/mcp', call('refund_order'), 'completed'],
		['/mcp', [call('refund_order'), call('lookup_order')], 'completed'],
		['/v1/approvals', { ...named('close', 'a'), on_approval: 'execute' }, 'approval_pending'],
	])('sends to %s what the policy lets through, as written', async (endpoint, body, status) => {
		const result = await send(endpoint, body, {
			blockedActions: 'give credit',
			sensitiveActions: 'close_account',
		});
		expect(result).toMatchObject({ success: true, status });
		const added = body.on_approval ? { ...body, on_repeat: 'approve' } : body;
		expect(api.requests.at(-1).text).toBe(JSON.stringify(added));
	});

	test.each([
		[call('no_such_tool'), 'failed', 'UNSUPPORTED_OPERATION'],
		[call('refund_order', { amount: 'all' }), 'failed', 'VALIDATION_ERROR'],
		[call('close_account'), 'approval_required', 'APPROVAL_REQUIRED'],
		[call('check_approval', { approval_id: 'apr_0' }), 'failed', 'NOT_FOUND'],
		[{ jsonrpc: '2.0', id: 1, method: 'tools/none' }, 'failed', 'HERMES_API_ERROR'],
	])("reports the gateway's refusal of %j", async (body, status, code) => {
		const result = await send('/mcp', body);
		expect(result).toMatchObject({ success: false, status, error: { code } });
		expect(result.result).toMatchObject({ jsonrpc: '2.0' });
	});

	test.each([
		[{ result: { isError: true, content: [{ type: 'text', text: 'No' }] } }, 'failed'],
		[{ result: { structuredContent: { success: false } } }, 'failed'],
		[{ error: { code: -32603, message: 'Broke' } }, 'unknown'],
	])("reports another server's %j", async (body, status) => {
		api.answerAll(({ method }) => (method === 'GET' ? { status: 404 } : { body }));
		expect(await send('/mcp', call('anything'))).toMatchObject({ success: false, status });
	});

	test.each(['/v1/reservations', '/v1/Reservations/exe_1/outcome/'])(
		"refuses %s, which is the guard's",
		async (endpoint) => {
			expect(verdictOf(await send(endpoint, { status: 'failed' }))).toBe('INVALID_ENDPOINT');
		},
	);

	test('a list of calls that ran in part is no success, and Retry On Fail does not repeat it', async () => {
		const node = { retryOnFail: true, maxTries: 2, waitBetweenTries: 1 };
		const result = await send('/mcp', [call('refund_order'), call('no_such_tool')], {}, node);
		expect(result).toMatchObject({ success: false, error: { details: { succeeded: 1 } } });
		expect(paths()).toEqual([CAPABILITIES, '/mcp']);
	});
});
