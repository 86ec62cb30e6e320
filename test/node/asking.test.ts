import { createTask, refund } from '../support/actions';
import { startGateway } from '../support/gateway';
import { outputOf, useApi, verdictOf } from '../support/node';
import { until } from '../support/until';

const api = useApi();
const request = { onApprovalRequired: 'request' };
let gateway, viaGateway;
beforeAll(async () => {
	gateway = await startGateway();
	viaGateway = { credential: { baseUrl: gateway.url, apiKey: gateway.agent.key } };
});
afterAll(() => gateway.close());

const get = (resource, id) =>
	api.result({ resource, operation: 'get', [`${resource}Id`]: id }, {}, viaGateway);

test('request files the approval, and the gateway runs the action once it is approved', async () => {
	const action = createTask('Ask first', { requires_approval: true, idempotency_key: 'ask-1' });
	const held = await api.result(request, action, viaGateway);
	expect(held).toMatchObject({
		success: false,
		status: 'approval_required',
		error: { code: 'APPROVAL_REQUIRED' },
	});
	expect(held.result.review_url).toBe(`${gateway.url}/inbox/approvals/${held.result.approval_id}`);

	await gateway.approver.decide(held.result.approval_id, 'approve');
	await until(async () => (await get('approval', held.result.approval_id)).result.outcome);

	const { outcome, execution_id } = (await get('approval', held.result.approval_id)).result;
	expect((await get('execution', execution_id)).result).toMatchObject({ status: 'completed' });
	expect(await api.result(request, action, viaGateway)).toMatchObject({
		status: 'completed',
		result: outcome.result,
	});
});

describe.each([
	['one request', {}, ['/v1/actions/execute']],
	[
		'two without execute_or_ask',
		{ execute_or_ask: undefined },
		['/v1/actions/execute', '/v1/approvals'],
	],
])("an action that only the API's policy holds takes %s", (name, features, paths) => {
	const credential = { approvalMode: 'full_auto_mode' };
	const approvalOptions = { title: 'For Sam' };
	const posted = () => api.requests.filter(({ body }) => body).map(({ path }) => path);
	beforeEach(() =>
		api.answerAll(async ({ method, url, body }) => {
			const { status, body: answer } = await gateway.agent.call(method, url, body);
			if (method === 'GET') Object.assign(answer.features, features);
			return { status, body: answer };
		}),
	);

	test('and is asked for, with its title and the rule that held it', async () => {
		const held = await api.result({ ...request, approvalOptions }, refund(name), { credential });
		expect(held).toMatchObject({
			status: 'approval_required',
			error: { details: { rule: 'catalog: custom_api.request' } },
			result: { proposed_action: { ...refund(name), approval_status: 'pending' } },
		});
		expect(posted()).toEqual(paths);
		expect((await get('approval', held.result.approval_id)).result).toMatchObject({
			status: 'pending',
			on_approval: 'execute',
			title: 'For Sam',
		});
	});

	test('and the execution sleeps for it, but not for one that ran', async () => {
		const ran = await api.run({}, [createTask(name)], { credential });
		expect([outputOf(ran).map(verdictOf), ran.waitTill]).toEqual([['completed'], undefined]);
		expect((await api.run({}, [refund(`Wait ${name}`)], { credential })).waitTill).toBeDefined();
	});

	test.each([
		[{ onApprovalRequired: 'returnStatus' }, 'APPROVAL_REQUIRED'],
		[{ ...request, fallbacks: { dryRun: true } }, 'dry_run'],
	])('but %j asks nobody', async (parameters, verdict) => {
		const result = await api.result(parameters, refund(`Unasked ${name}`), { credential });
		expect([verdictOf(result), result.result.approval_id]).toEqual([verdict, undefined]);
		expect(api.requests.filter(({ body }) => body?.on_approval)).toEqual([]);
	});
});

test.each([
	[request, 'UNSUPPORTED_FEATURE'],
	[{ onApprovalRequired: 'requestAndWait' }, 'APPROVAL_REQUIRED'],
	[{ resource: 'approval', operation: 'sendAndWait' }, 'UNSUPPORTED_FEATURE'],
])('%j gives %s if the API lacks the feature, and files nothing', async (parameters, code) => {
	api.answerAll({ body: { services: [], features: {} } });
	const results = await api.results(parameters, [refund('A'), refund('B')]);
	expect(results.map(verdictOf)).toEqual([code, code]);
	expect(api.requests).toMatchObject([{ path: '/v1/capabilities' }]);
});

test('an n8n that the gateway may not call back can still run what needs nobody', async () => {
	const strict = await startGateway({ callbacks: { allowed_hosts: ['127.0.0.1:2'] } });
	const credential = {
		baseUrl: strict.url,
		apiKey: strict.agent.key,
		approvalMode: 'full_auto_mode',
	};
	const results = await api
		.results({}, [createTask(), refund('A')], { credential })
		.finally(strict.close);
	expect(results.map(verdictOf)).toEqual(['completed', 'CALLBACK_NOT_ALLOWED']);
});

test('Get Many filters by status, and reads page after page', async () => {
	const other = await gateway.client('lister', 'agent');
	const titles = Array.from({ length: 203 }, (_, index) => `Task ${index}`);
	for (const title of titles) await other.post('/v1/approvals', createTask(title));
	const list = (more) =>
		api.results({ resource: 'approval', operation: 'getAll', ...more }, [{}], {
			credential: { baseUrl: gateway.url, apiKey: other.key },
		});

	const all = await list({ returnAll: true, status: 'pending' });
	expect(all.map(({ result }) => result.action.data.title)).toEqual(titles.toReversed());
	expect(await list({ limit: 2 })).toHaveLength(2);
	expect(await list({ status: 'rejected' })).toEqual([]);
});

test.each([
	['={{ $json.id }}', 'VALIDATION_ERROR'],
	['../capabilities', 'VALIDATION_ERROR'],
	['apr_0', 'NOT_FOUND'],
])('Get with the id "%s" gives %s', async (id, code) =>
	expect(verdictOf(await get('approval', id))).toBe(code),
);

describe.each([
	['rejected', 'APPROVAL_REJECTED', (id) => gateway.approver.decide(id, 'reject')],
	['expired', 'APPROVAL_EXPIRED', () => gateway.clock.advance(25 * 60 * 60_000)],
])('asking again for a request that is %s', (status, code, end) => {
	const ended = { success: false, status, error: { code } };

	test.each([
		['Create Approval Request', { operation: 'createApprovalRequest' }],
		['Request Approval', request],
		['Request Approval and Wait', { onApprovalRequired: 'requestAndWait' }],
	])('%s gives that state, and does not sleep', async (name, parameters) => {
		const idempotency_key = `${name} ${status}`;
		const action = createTask(idempotency_key, { requires_approval: true, idempotency_key });
		const first = parameters.operation ? parameters : request;
		await end((await api.result(first, action, viaGateway)).result.approval_id);

		const run = await api.run(parameters, [action], viaGateway);
		expect(outputOf(run)).toMatchObject([ended]);
		expect(run.waitTill).toBeFalsy();
	});

	// Each review has a new key, so only the retry of a lost answer asks again.
	test.each([
		['Send and Wait', 'hermes'],
		['Human Review', 'hermesHitlTool'],
	])('%s gives that state with approved: false, and does not sleep', async (name, type) => {
		let isFirst = true;
		api.answerAll(async ({ method, url, body }) => {
			const answer = await gateway.agent.call(method, url, body);
			if (method === 'GET' || !isFirst) return { status: answer.status, body: answer.body };
			isFirst = false;
			await end(answer.body.result.approval_id);
			return { status: 502, body: 'Bad Gateway' };
		});
		const item = {
			...createTask(`${name} ${status}`),
			tool: 'send_mail',
			toolParameters: { status },
		};
		const parameters = { resource: 'approval', operation: 'sendAndWait' };
		const run = await api.run(parameters, [item], { type: `n8n-nodes-hermes.${type}` });
		expect(outputOf(run)).toMatchObject([{ ...ended, approved: false }]);
		expect(run.waitTill).toBeFalsy();
	});
});
