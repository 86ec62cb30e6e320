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

test("an action that only the API's policy holds is asked for too", async () => {
	const credential = { ...viaGateway.credential, approvalMode: 'full_auto_mode' };
	const { result } = await api.result(request, refund('A'), { credential });
	expect((await get('approval', result.approval_id)).result).toMatchObject({
		status: 'pending',
		on_approval: 'execute',
	});
});

test.each([
	request,
	{ onApprovalRequired: 'requestAndWait' },
	{ resource: 'approval', operation: 'sendAndWait' },
])('%j says so if the API lacks the feature, and files nothing', async (parameters) => {
	api.answer({ body: { services: [], features: {} } });
	const results = await api.results(parameters, [refund('A'), refund('B')]);
	expect(results.map(verdictOf)).toEqual(['UNSUPPORTED_FEATURE', 'UNSUPPORTED_FEATURE']);
	expect(api.requests).toMatchObject([{ path: '/v1/capabilities' }]);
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
		api.answer(async ({ method, url, body }) => {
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
