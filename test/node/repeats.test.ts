import { createTask } from '../support/actions';
import { rowsOf, startGateway } from '../support/gateway';
import { useApi, verdictOf } from '../support/node';
import { rule, rules } from '../support/panel';

const api = useApi();
let gateway, credential;
beforeAll(async () => {
	gateway = await startGateway();
	credential = { baseUrl: gateway.url, apiKey: gateway.agent.key };
});
afterAll(() => gateway.close());

const result = (parameters, item) => api.result(parameters, item, { credential });
const made = (title) =>
	rowsOf(gateway, 'tasks').filter((task) => JSON.parse(task.fields).title === title).length;
const approved = { operation: 'executeApprovedAction' };
const raw = (endpoint) => ({
	operation: 'rawRequest',
	httpMethod: 'POST',
	endpoint,
	requestBody: '={{ JSON.stringify($json) }}',
});

test.each([
	['Execute Approved Action', approved],
	['Raw execute', raw('/v1/actions/execute')],
	['Raw execute-approved', raw('/v1/actions/execute-approved')],
])('%s holds a repeat, unless it is set to Run Again', async (title, parameters) => {
	const action = createTask(title, { repeatWithin: '1s' });
	expect(verdictOf(await result(parameters, action))).toBe('completed');
	gateway.clock.advance(2000);
	expect(verdictOf(await result(parameters, action))).toBe('APPROVAL_REQUIRED');
	expect(made(title)).toBe(1);
	await result({ ...parameters, approvalOptions: { onRepeat: 'run' } }, createTask(title));
	expect(made(title)).toBe(2);
});

test('a Raw Request that asks and runs follows On Repeat', async () => {
	await result({}, createTask('Asked'));
	const parameters = { ...raw('/v1/approvals'), approvalOptions: { onRepeat: 'replay' } };
	const again = await result(parameters, createTask('Asked', { on_approval: 'execute' }));
	expect(again).toMatchObject({ status: 'completed', replayed: true });
});

test.each(['validateAction', 'dryRunAction'])(
	'%s says that a repeat needs a person',
	async (operation) => {
		await result({}, createTask(operation));
		expect((await result({ operation }, createTask(operation))).approval_required).toBe(true);
	},
);

test('Create Approval Request chains into Execute Approved Action, with no fallback', async () => {
	const pending = await result({ operation: 'createApprovalRequest' }, createTask('Chain'));
	expect(verdictOf(await result(approved, pending))).toBe('APPROVAL_REQUIRED');
	await gateway.approver.decide(pending.result.approval_id, 'approve');
	expect(verdictOf(await result(approved, pending))).toBe('completed');
	expect(verdictOf(await result(approved, pending))).toBe('completed');
	expect(made('Chain')).toBe(1);

	// A server that keeps no approvals of its own is not sent it.
	expect(verdictOf(await api.result(approved, pending))).toBe('APPROVAL_REQUIRED');
	expect(api.requests).toEqual([]);
});

test('a made-up approval_id runs nothing', async () => {
	const forged = createTask('Forged', { requires_approval: true, approval_id: 'apr_0' });
	expect([verdictOf(await result(approved, forged)), made('Forged')]).toEqual([
		'APPROVAL_REQUIRED',
		0,
	]);
});

test('the second of two equal items that share a request is marked', async () => {
	const action = createTask('Shared', { requires_approval: true });
	const results = await api.results({ onApprovalRequired: 'request' }, [action, action], {
		credential,
	});
	expect(results.map(({ replayed }) => replayed)).toEqual([undefined, true]);
});

test.each([
	[undefined, 'approval_required'],
	['replay', 'failed'],
])(
	'behind Human Review with On Repeat %s, a second equal call is no yes',
	async (onRepeat, status) => {
		const parameters = {
			resource: 'approval',
			operation: 'sendAndWait',
			approvalOptions: { onRepeat },
			...rules(rule('n8n_tool.mail', 'allow')),
		};
		const review = () =>
			api.result(
				parameters,
				{ tool: 'Mail', toolParameters: { subject: status } },
				{ credential, type: 'n8n-nodes-hermes.hermesHitlTool' },
			);
		expect(await review()).toMatchObject({ approved: true });
		expect(await review()).toMatchObject({ approved: false, status });
	},
);

test.each([
	['Execute Action', { onApprovalRequired: 'returnStatus' }],
	['A Raw Request', raw('/v1/actions/execute')],
])('%s goes by Repeat Fields, which an agent cannot write', async (title, parameters) => {
	const task = (data, more) => ({ ...createTask(title, more), data: { title, ...data } });
	const approvalOptions = { onRepeat: 'replay', repeatSame: 'title', repeatWithin: 'forever' };
	await result({ ...parameters, approvalOptions }, task());
	const respelt = task(
		{ title: `${title.toUpperCase()}!`, priority: 'low' },
		{ repeat_same: ['x'] },
	);
	expect(await result({ ...parameters, approvalOptions }, respelt)).toMatchObject({
		replayed: true,
	});
	const forged = task({ priority: 'high' }, { repeat_same: ['title'], on_repeat: 'replay' });
	expect((await result(parameters, forged)).replayed).toBeUndefined();
	expect(made(title)).toBe(2);
});

test('Repeat Fields that the API would not heed are refused', async () => {
	const refused = await api.result(
		{ approvalOptions: { repeatSame: 'title' } },
		createTask('Lost'),
	);
	expect(verdictOf(refused)).toBe('UNSUPPORTED_FEATURE');
});

test("a rule of the node's allows what the gateway knows, and nothing without one", async () => {
	const condition = [{ field: 'priority', operator: 'isKnown' }];
	const parameters = {
		onApprovalRequired: 'returnStatus',
		rules: { rule: [{ ...rule('tasks.*', 'allow'), conditions: { condition } }] },
	};
	const task = (title, priority) => ({ ...createTask(title), data: { title, priority } });
	const { body } = await gateway.agent.post('/v1/approvals', task('Taught', 'high'));
	await gateway.approver.decide(body.result.approval_id, 'approve');
	await gateway.agent.execute(task('Taught', 'high'));
	expect([
		verdictOf(await result(parameters, task('Known', 'high'))),
		verdictOf(await result(parameters, task('New', 'low'))),
		verdictOf(await api.result(parameters, task('Alone', 'high'))),
	]).toEqual(['completed', 'APPROVAL_REQUIRED', 'APPROVAL_REQUIRED']);
});
