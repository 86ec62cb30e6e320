import { built } from '../../scripts/lib/engine/built';
import { createTask, sendEmail } from '../support/actions';
import { API_KEY, outputOf, runInEngine, useApi, verdictOf } from '../support/node';

const api = useApi();

test('the node is declarative: no execute method, and routing on every operation', () => {
	const node = new built.Hermes();
	const menus = node.description.properties.filter(({ name }) => name === 'operation');
	expect(node.execute).toBeUndefined();
	expect(menus[0].options).toHaveLength(7);
	for (const { routing } of menus.flatMap(({ options }) => options)) {
		expect(routing.request.url).toMatch(/^\//);
	}
});

describe('Execute Action', () => {
	test('gives one result, and the API sees the tracing headers', async () => {
		const run = await api.run({}, [createTask()]);

		expect(api.requests).toMatchObject([{ path: '/v1/actions/execute', body: createTask() }]);
		const [{ headers, body }] = api.requests;
		expect(headers).toMatchObject({
			'idempotency-key': body.idempotency_key,
			'x-correlation-id': run.id,
			'x-hermes-environment': 'production',
		});
		expect(outputOf(run)).toEqual([
			{
				success: true,
				status: 'completed',
				action: 'create_task',
				target_service: 'tasks',
				operation: 'create',
				result: { id: 'thing-1' },
				error: null,
				approval_required: false,
				correlation_id: run.id,
				idempotency_key: body.idempotency_key,
				executed_at: expect.stringMatching(/^\d{4}-.*Z$/),
			},
		]);
	});

	test('pairs each action of a list to its item, and suffixes the key', async () => {
		const advancedOptions = { idempotencyKey: '={{ $json.key }}' };
		const run = await api.run({ advancedOptions }, [
			{ key: 'a', output: [createTask('1'), createTask('2')] },
			{ key: 'b', output: createTask('3') },
		]);

		const items = run.data.resultData.runData.Hermes[0].data.main[0];
		expect(items.map(({ pairedItem }) => pairedItem.item)).toEqual([0, 0, 1]);
		expect(items.map(({ json }) => json.idempotency_key)).toEqual(['a:0', 'a:1', 'b']);
	});

	test('adds the raw response and the input on request', async () => {
		const advancedOptions = { includeRawResponse: true, includeInput: true };
		const item = { ticket: 7, output: createTask() };
		expect(await api.result({ advancedOptions }, item)).toMatchObject({
			raw_response: { id: 'thing-1' },
			input: item,
		});
	});

	test('keeps an id with a line break or an accent as text in its header', async () => {
		const id = 'é\r\nX-Evil: 1';
		const result = await api.result({}, createTask('x', { correlation_id: id }));
		expect(result).toMatchObject({ status: 'completed', correlation_id: id });
		expect(api.requests[0].headers['x-evil']).toBeUndefined();
	});
});

test.each([
	['dryRunAction', {}],
	['executeAction', { dry_run: true }],
	['executeApprovedAction', { dry_run: 'TRUE' }],
])(
	'%s with %j goes to the dry-run route, and says that a real run needs approval',
	async (operation, more) => {
		const result = await api.result({ operation }, sendEmail(more));
		expect(result).toMatchObject({ success: true, status: 'dry_run', approval_required: true });
		expect(api.requests).toMatchObject([{ path: '/v1/actions/dry-run', body: { dry_run: true } }]);
	},
);

describe('Validate Action', () => {
	const validate = { operation: 'validateAction' };
	const stop = { onError: 'stopWorkflow' };

	test('asks the API only about an action that could run now, and never throws', async () => {
		const items = [createTask(), sendEmail(), createTask(''), { output: '{"action": ' }];
		const results = await api.results(validate, items, stop);
		const statuses = ['valid', 'approval_required', 'invalid', 'invalid'];
		expect(results.map(({ status }) => status)).toEqual(statuses);
		expect(results[0].result.proposed_action).toEqual(createTask());
		expect(api.requests).toMatchObject([{ path: '/v1/actions/validate' }]);
	});

	test("reports the API's valid: false", async () => {
		api.answer({ body: { valid: false, errors: ['no such list'] } });
		expect(await api.result(validate, createTask(), stop)).toMatchObject({ status: 'invalid' });
	});

	test('with Local Only needs no credential', async () => {
		const parameters = { ...validate, advancedOptions: { localOnly: true } };
		const run = await runInEngine({ nodes: [{ parameters }], items: [createTask(), sendEmail()] });
		expect(outputOf(run).map(verdictOf)).toEqual(['valid', 'APPROVAL_REQUIRED']);
	});
});

test('Get Capabilities returns what the API offers', async () => {
	api.answerAll({ body: { services: [{ name: 'tasks' }], features: {} } });
	const result = await api.result({ operation: 'getCapabilities' });
	expect(result).toMatchObject({ success: true, result: { services: [{ name: 'tasks' }] } });
	expect(api.requests).toMatchObject([{ method: 'GET', path: '/v1/capabilities' }]);
});

describe('the credential', () => {
	test.each([
		[{ authType: 'bearerToken' }, { authorization: `Bearer ${API_KEY}` }],
		[{ authType: 'apiKeyHeader' }, { 'x-api-key': API_KEY }],
		[{ authType: 'apiKeyHeader', apiKeyHeaderName: 'X-Token' }, { 'x-token': API_KEY }],
		[{ authType: 'none' }, {}],
	])('%j sends the key in that header alone', async (credential, expected) => {
		await api.result({}, createTask(), { credential });
		const withKey = Object.entries(api.requests[0].headers).filter(([, v]) => v.includes(API_KEY));
		expect(Object.fromEntries(withKey)).toEqual(expected);
	});

	test('may have a path prefix and a trailing slash', async () => {
		await api.result({}, createTask(), { credential: { baseUrl: `${api.server.url}/hermes/` } });
		expect(api.requests).toMatchObject([{ path: '/hermes/v1/actions/execute' }]);
	});

	test('refuses plain HTTP beyond loopback, and names the switch', async () => {
		const credential = { baseUrl: 'http://hermes.invalid' };
		const { error } = await api.result({}, createTask(), { credential });
		expect(error.message).toContain('Allow HTTP');
	});

	test('is asked for when it is missing', async () => {
		const nodes = [{ onError: 'continueRegularOutput' }];
		const run = await runInEngine({ nodes, items: [createTask()] });
		expect(outputOf(run).map(verdictOf)).toEqual(['AUTHENTICATION_FAILED']);
	});
});

describe('Raw Hermes Request', () => {
	const raw = (httpMethod, endpoint, more) => ({
		operation: 'rawRequest',
		httpMethod,
		endpoint,
		...more,
	});

	test.each(['GET', 'POST', 'PUT', 'PATCH', 'DELETE'])(
		'%s sends query and body',
		async (method) => {
			const requestBody = '{"id": 9007199254740993,  "note": "as typed"}';
			const queryParameters = '{"q": "a&b=c", "page": 2}';
			const result = await api.result(
				raw(method, '//v1//things', { requestBody, queryParameters }),
			);

			expect(result).toMatchObject({ success: true, result: { id: 'thing-1' } });
			const text = method === 'GET' ? '' : requestBody;
			expect(api.requests).toMatchObject([
				{ method, path: '/v1/things', query: { q: 'a&b=c', page: '2' }, text },
			]);
			expect(api.requests[0].headers.authorization).toContain(API_KEY);
		},
	);

	test.each(['../admin', '/v1/%2e%2e/%2e%2e/x', 'https://other.invalid/x', '/a\\..\\..\\b'])(
		'refuses the endpoint %s',
		async (endpoint) => {
			expect(verdictOf(await api.result(raw('GET', endpoint)))).toBe('INVALID_ENDPOINT');
			expect(api.requests).toEqual([]);
		},
	);

	test.each([
		'/v1/actions/execute',
		'v1//actions/EXECUTE/',
		'/v1/actions/%65xecute?x=1',
		'/v1/x/../actions/execute-approved',
	])('puts a body for %s through the policy', async (endpoint) => {
		const requestBody = JSON.stringify(sendEmail());
		const result = await api.result(raw('POST', endpoint, { requestBody }));
		expect(verdictOf(result)).toBe('APPROVAL_REQUIRED');
		expect(api.requests).toEqual([]);
	});
});
