import { compileSchema } from '../../../core/schema';
import { task, useGateway, write } from '../support/fixture';

const world = useGateway();
let document;

beforeAll(async () => {
	document = await (await fetch(`${world.gateway.url}/openapi.json`)).json();
});

test('the document needs no key and lists every route', () => {
	const routes = Object.entries(document.paths).flatMap(([path, methods]) =>
		Object.keys(methods).map((method) => `${method} ${path}`),
	);
	expect(routes.sort()).toEqual([
		'delete /v1/claims/{id}',
		'delete /v1/subscriptions/{id}',
		'get /health',
		'get /metrics',
		'get /openapi.json',
		'get /ready',
		'get /v1/activity',
		'get /v1/agent-tasks',
		'get /v1/agent-tasks/{id}',
		'get /v1/approvals',
		'get /v1/approvals/{id}',
		'get /v1/capabilities',
		'get /v1/claims/{id}',
		'get /v1/executions',
		'get /v1/executions/{id}',
		'get /v1/reports/{id}',
		'get /v1/subscriptions/{id}',
		'post /mcp',
		'post /v1/actions/dry-run',
		'post /v1/actions/execute',
		'post /v1/actions/execute-approved',
		'post /v1/actions/validate',
		'post /v1/agent-tasks',
		'post /v1/agent-tasks/{id}/cancel',
		'post /v1/agent-tasks/{id}/reply',
		'post /v1/agent-tasks/{id}/restart',
		'post /v1/agent-tasks/{id}/resume',
		'post /v1/approvals',
		'post /v1/approvals/{id}/decision',
		'post /v1/approvals/{id}/take-back',
		'post /v1/approvals/{id}/withdraw',
		'post /v1/batches/{id}/close',
		'post /v1/claims',
		'post /v1/executions/{id}/resolution',
		'post /v1/known-values',
		'post /v1/reservations',
		'post /v1/reservations/{id}/outcome',
		'post /v1/subscriptions',
		'post /v1/subscriptions/{id}/release',
		'post /v1/watched-calls',
	]);
});

test.each([
	['/v1/actions/execute', '200', task()],
	['/v1/actions/execute', '4XX', write()],
	['/v1/actions/validate', '200', task({})],
	['/v1/approvals', '201', write()],
])('%s and its %s answer match their schemas', async (path, status, action) => {
	const { requestBody, responses } = document.paths[path].post;
	const faults = ({ content }, value) =>
		compileSchema(content['application/json'].schema)(value, '');
	expect(faults(requestBody, action)).toEqual([]);
	expect(faults(responses[status], (await world.agent.post(path, action)).body)).toEqual([]);
	expect([requestBody, responses[status]].map((part) => faults(part, {}).length)).toEqual([3, 11]);
});
