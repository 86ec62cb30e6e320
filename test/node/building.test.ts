import { NodeHelpers } from 'n8n-workflow';
import { built } from '../../scripts/lib/engine/built';
import { createTask, sendEmail } from '../support/actions';
import { rowsOf, startGateway } from '../support/gateway';
import { outputOf, runInEngine, useApi, verdictOf } from '../support/node';
import { picked, rows, rule, rules } from '../support/panel';
import { startServer } from '../support/server';

const api = useApi();
let gateway, shop, credential;
beforeAll(async () => {
	shop = await startServer();
	const schema = {
		type: 'object',
		required: ['amount'],
		properties: { amount: { type: 'number' }, tags: { type: 'array' } },
	};
	const routes = {
		'billing.refund': { api: 'shop', method: 'POST', path: '/refunds', sensitive: false, schema },
	};
	gateway = await startGateway({
		services: { custom_api: { apis: { shop: { base_url: shop.url } }, routes } },
	});
	credential = { baseUrl: gateway.url, apiKey: gateway.agent.key };
});
afterAll(() => Promise.all([gateway.close(), shop.close()]));

const run = (parameters, items = [{}], more = {}) =>
	api.run(parameters, items, { credential, ...more });
const result = async (parameters, item = {}, more) =>
	outputOf(await run(parameters, [item], more))[0];
const stopped = async (parameters, items) =>
	(await run(parameters, items, { onError: 'stopWorkflow' })).data.resultData.error;
const tasksTitled = (title) =>
	rowsOf(gateway, 'tasks').filter((task) => JSON.parse(task.fields).title === title);
const approval = async (id) => (await gateway.approver.get(`/v1/approvals/${id}`)).body;
const asks = { onApprovalRequired: 'request' };

describe('the panel', () => {
	const { description } = new built.Hermes();
	const node = { typeVersion: 2 };
	function shown(parameters, group) {
		const values = NodeHelpers.getNodeParameters(
			description.properties,
			parameters,
			true,
			false,
			node,
			description,
		);
		const fields = description.properties.filter((field) =>
			NodeHelpers.displayParameter(values, field, node, description),
		);
		if (!group) return fields;
		const { options } = fields.find(({ name }) => name === group);
		return options
			.filter((option) => NodeHelpers.displayParameter({}, option, node, description, values))
			.map(({ name }) => name);
	}

	test('a first Execute Action has six fields, and the rest in groups', () => {
		const fields = shown({}).filter(({ type }) => type !== 'collection');
		expect(fields.map(({ name }) => name)).toEqual([
			'resource',
			'operation',
			'inputSource',
			'onApprovalRequired',
			'rules',
			'context',
		]);
	});

	test.each([
		['createApprovalRequest', 'fallbacks', 'dryRun'],
		['executeAction', 'fallbacks', 'approvalStatus'],
		['getCapabilities', 'advancedOptions', 'idempotencyKey'],
		['validateAction', 'advancedOptions', 'idempotencyKey'],
	])('%s offers no %s.%s', (operation, group, name) => {
		expect(shown({ operation }, group)).not.toContain(name);
		expect(shown({ operation: 'executeApprovedAction' }, group)).toContain(name);
	});
});

describe('a picked route', () => {
	test('makes the action from its fields, whatever the item holds', async () => {
		const made = await result(picked('tasks.create', { title: '={{ $json.name }}', due: '' }), {
			...sendEmail(),
			name: 'Picked',
		});
		expect(made).toMatchObject({ status: 'completed', action: 'create_task' });
		expect(tasksTitled('Picked')).toHaveLength(1);
	});

	test("needs no Extra Services for the API's own, and gives each field its type", async () => {
		const schema = [
			{ id: 'amount', type: 'number', display: true },
			{ id: 'tags', type: 'array', display: true },
		];
		const fields = picked(' Billing.Refund', { amount: '12.5', tags: '["late"]' }, schema);
		expect(verdictOf(await result({ ...fields, otherFields: rows({ note: 'hi' }) }))).toBe(
			'completed',
		);
		expect(shop.requests.at(-1).body).toEqual({ amount: 12.5, tags: ['late'], note: 'hi' });
	});

	test("names a builder's mistake as theirs", async () => {
		const error = await stopped(
			picked('billing.refund', { amount: '={{ "twelve" }}' }, [
				{ id: 'amount', type: 'number', display: true },
			]),
		);
		expect(error.description).toBe(
			"data.amount must be a number. Correct it in this node's fields.",
		);
	});
});

test('no service is guessed', async () => {
	const message = { action: 'tell_customer', operation: 'send', data: { to: '+15551234567' } };
	expect((await result({}, message)).error.message).toBe('target_service is required.');
});

describe('On Repeat', () => {
	test.each([
		[undefined, { status: 'approval_required' }, 1],
		['replay', { status: 'completed', replayed: true }, 1],
		['run', { status: 'completed' }, 2],
	])('%s', async (onRepeat, second, count) => {
		const parameters = { ...asks, approvalOptions: { onRepeat } };
		await result(parameters, createTask(`Twice ${onRepeat}`));
		expect(await result(parameters, createTask(`Twice ${onRepeat}`))).toMatchObject(second);
		expect(tasksTitled(`Twice ${onRepeat}`)).toHaveLength(count);
	});

	test('is not sent to an API that does not know it, and such an API is not asked to wait', async () => {
		api.answerAll();
		const results = await api.results({}, [createTask(), sendEmail()]);
		expect(results.map(verdictOf)).toEqual(['completed', 'APPROVAL_REQUIRED']);
		expect(api.requests.map(({ path, body }) => [path, body?.on_repeat])).toEqual([
			['/v1/capabilities', undefined],
			['/v1/actions/execute', undefined],
		]);
	});
});

test("the approver gets the Title and the rule's message", async () => {
	const held = await result(
		{
			...asks,
			...rules(rule('tasks.*', 'ask', [], 'Check the date.')),
			approvalOptions: { title: 'For Sam' },
		},
		createTask('Titled'),
	);
	expect(await approval(held.result.approval_id)).toMatchObject({
		title: 'For Sam',
		message: 'Check the date.',
	});
});

test('by default it asks and waits, and a test that is run again ends the first request', async () => {
	const requestOf = async (title) => {
		const waiting = await run({}, [createTask(title, { requires_approval: true })]);
		expect(waiting.waitTill).toBeDefined();
		return outputOf(waiting)[0].result.approval_id;
	};
	const ids = [await requestOf('First try'), await requestOf('Second try')];
	expect((await Promise.all(ids.map(approval))).map(({ status }) => status)).toEqual([
		'expired',
		'pending',
	]);
});

describe('a record is no action', () => {
	const fallbacks = {
		actionName: 'create_task',
		targetService: 'tasks',
		targetOperation: 'create',
		payloadJson: '{"title": "Follow up"}',
	};
	let records;
	beforeAll(async () => {
		await gateway.agent.execute(createTask('Stored once'));
		const [execution] = (await gateway.agent.get('/v1/executions')).body.data;
		const asked = await gateway.agent.post('/v1/approvals', createTask('Stored once'));
		const event = (type, data) => ({
			id: 'msg_1',
			type,
			timestamp: new Date().toISOString(),
			data,
		});
		records = [
			execution,
			event('execution.finished', execution),
			event('approval.requested', await approval(asked.body.result.approval_id)),
		];
	});

	test('by itself it runs nothing', async () => {
		const results = await api.results({}, records);
		expect(results.map(verdictOf)).toEqual(records.map(() => 'NO_ACTION_FOUND'));
	});

	test('filled-in fields win over it', async () => {
		await api.results({ fallbacks }, records);
		const sent = api.requests.filter(({ body }) => body).map(({ body }) => body.data);
		expect(sent).toEqual(records.map(() => ({ title: 'Follow up' })));
	});

	test('Approval > Get chains into Execute Approved Action', async () => {
		const title = 'Chained';
		const { approval_id } = (await gateway.agent.post('/v1/approvals', createTask(title))).body
			.result;
		const chain = async () => {
			const nodes = [
				{
					name: 'Get',
					parameters: { resource: 'approval', operation: 'get', approvalId: approval_id },
				},
				{ parameters: { operation: 'executeApprovedAction' } },
			];
			return verdictOf(outputOf(await runInEngine({ nodes, items: [{}], credential }))[0]);
		};
		expect(await chain()).toBe('APPROVAL_REQUIRED');
		await gateway.approver.decide(approval_id, 'approve');
		expect([await chain(), await chain()]).toEqual(['completed', 'completed']);
		expect(tasksTitled(title)).toHaveLength(1);
	});
});

test("filled-in fields win over an earlier node's result, whose hold on the same route travels on", async () => {
	const fallbacks = {
		targetService: 'tasks',
		targetOperation: 'create',
		payloadJson: '{"title": "Mine"}',
	};
	const after = async (action) =>
		verdictOf(
			await result(
				{ onApprovalRequired: 'returnStatus', fallbacks },
				await result({ operation: 'validateAction' }, action),
			),
		);
	expect(await after(createTask('Theirs', { requires_approval: true }))).toBe('APPROVAL_REQUIRED');
	expect(await after(sendEmail())).toBe('completed');
	expect([tasksTitled('Mine').length, tasksTitled('Theirs').length]).toEqual([1, 0]);
});

describe('when the node stops', () => {
	test('it names the entry, and what had already run or still waits', async () => {
		const list = [
			createTask('Ran too'),
			createTask('Asked', { requires_approval: true }),
			createTask(''),
			createTask('Never'),
		];
		const error = await stopped(asks, [createTask('Ran'), { output: list }]);
		expect(error.message).toBe('VALIDATION_ERROR: the action is not valid (entry 3 of 4) [item 1]');
		expect(error.description).toContain(
			'Already done: create_task (item 0); create_task (item 1, entry 1 of 4). Still waiting for approval: create_task (item 1, entry 2 of 4).',
		);
		expect(tasksTitled('Never')).toEqual([]);
	});

	test.each([
		[
			picked('google_calendar.create_event', {
				title: 'Lunch',
				start: '2027-03-02T12:00:00Z',
				end: '2027-03-02T13:00:00Z',
			}),
			'set this one up',
		],
		[
			{ ...picked('tasks.list'), ...rules(rule('tasks.*', 'block')) },
			"change rule 1 in this node's Rules",
		],
		[picked('tasks.craete'), "Correct it in this node's fields"],
	])('the remedy fits: %#', async (parameters, remedy) => {
		expect((await stopped(parameters)).description).toContain(remedy);
	});
});

test("a credential's list of domains does not shut out its own API", async () => {
	const credential = { allowedHttpRequestDomains: 'domains', allowedDomains: 'example.com' };
	expect(await api.result({}, createTask(), { credential })).toMatchObject({
		status: 'completed',
	});
});
