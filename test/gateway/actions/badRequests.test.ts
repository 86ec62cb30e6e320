import { task, useGateway, verdict } from '../support/fixture';

const world = useGateway();
const withData = (text) => JSON.stringify(task('DATA')).replace('"DATA"', text);

test.each([
	['broken JSON', '{"action":', 400, 'INVALID_JSON'],
	['an empty body', '', 422, 'MISSING_REQUIRED_FIELD'],
	['no body', undefined, 422, 'VALIDATION_ERROR'],
	['null', 'null', 422, 'VALIDATION_ERROR'],
	['a list', [task()], 422, 'VALIDATION_ERROR'],
	['a blank operation', task(undefined, { operation: ' ' }), 422, 'MISSING_REQUIRED_FIELD'],
	['a title that is a number', task({ title: 7 }), 422, 'VALIDATION_ERROR'],
	[
		'an unreadable flag',
		task(undefined, { requires_approval: 'perhaps' }),
		422,
		'VALIDATION_ERROR',
	],
	[
		'a key of 256 characters',
		task(undefined, { idempotency_key: 'k'.repeat(256) }),
		422,
		'VALIDATION_ERROR',
	],
	['half a character', withData('{"title":"\\ud800"}'), 422, 'VALIDATION_ERROR'],
	[
		'deep nesting',
		withData(`{"title":"x","a":${'['.repeat(50_000)}${']'.repeat(50_000)}}`),
		413,
		'INPUT_TOO_LARGE',
	],
	['more than 1 MiB', task({ title: 'x'.repeat(1024 * 1024) }), 413, 'INPUT_TOO_LARGE'],
])('%s is refused in the result shape, and nothing runs', async (_, body, status, code) => {
	const reply = await world.agent.execute(body);
	expect(verdict(reply)).toEqual([status, 'failed', code]);
	expect(Object.keys(reply.body)).toHaveLength(11);
	expect((await world.agent.get('/v1/executions')).body.data).toEqual([]);
});

test('a body of another type is refused with the type to use', async () => {
	const reply = await world.agent.execute(task(), { 'content-type': 'text/plain' });
	expect(verdict(reply)).toEqual([400, 'failed', 'BAD_REQUEST']);
	expect(reply.body.error.message).toContain('application/json');
});

test.each([
	['/v1/nothing', 404, 'NOT_FOUND'],
	['/v1/approvals/%zz', 400, 'BAD_REQUEST'],
	['/v1/approvals?status=lost', 422, 'VALIDATION_ERROR'],
	['/v1/executions?limit=-1', 422, 'VALIDATION_ERROR'],
	['/v1/executions?cursor=a&cursor=b', 422, 'VALIDATION_ERROR'],
])('GET %s is refused in the result shape', async (path, status, code) => {
	expect(verdict(await world.agent.get(path))).toEqual([status, 'failed', code]);
});

test('doubled and trailing slashes reach the route', async () => {
	expect((await world.agent.get('//v1//capabilities/')).status).toBe(200);
});
