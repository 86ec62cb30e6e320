import { picked, rule, rules } from '../support/panel';
import { refundOf, startGuarded } from './support/guard';
import { startReviewDesk } from './support/approvals';
import { hermesCredentials, n8n } from './support/n8n';

let world;
beforeAll(async () => {
	world = await startGuarded(n8n);
	const rows = Array.from({ length: 9000 }, (_, id) => ({ id, text: 'x'.repeat(80) }));
	world.answers.LONG = { body: { rows } };
	world.answers.SHORTER = { body: { rows: rows.slice(0, 1000) } };
});
afterAll(() => world.close());
const ALL = rules(rule('*', 'allow'));

test.each([3, 2.2])('under Agent %s, the guard cuts unless it only watches', async (version) => {
	const toldBy = async (parameters, order) => {
		const agent = await world.deploy(world.guard(parameters), [world.refund()], version);
		const { status, error } = await agent.play([refundOf(order, version)]);
		expect([status, error]).toEqual(['success', undefined]);
		return world.model.toolReplies().at(-1);
	};
	const told = await toldBy(ALL, 'LONG');
	expect(told.length).toBeLessThanOrEqual(50_002);
	expect(JSON.parse(told)).toMatchObject([{ status: 'completed', is_cut: true }]);
	expect((await toldBy({ mode: 'watch' }, 'SHORTER')).length).toBeGreaterThan(95_000);
});

test('no rule goes by a lookup that was cut', async () => {
	const { respond } = world.shop;
	world.shop.respond = (request) =>
		request.method === 'GET' ? { body: { is_cut: true, result: {} } } : respond(request);
	const argument = [{ name: 'id', field: 'order' }];
	const lookups = { lookup: [{ name: 'order', tool: 'Get Order', arguments: { argument } }] };
	const guard = world.guard({ ...ALL, lookups });
	await (await world.deploy(guard, [world.refund(), world.getOrder()])).play([refundOf('A')]);
	expect(world.verdicts()).toEqual(['failed LOOKUP_FAILED']);
});

test('a Hermes tool with a route has all of its fields, within 20 kB', async () => {
	const field = { type: 'string', description: 'Many words. '.repeat(80) };
	const properties = Object.fromEntries(Array.from({ length: 80 }, (_, at) => [`f${at}`, field]));
	const route = { api: 'billing', method: 'POST', path: '/refunds', schema: { properties } };
	const desk = await startReviewDesk({}, { 'billing.refund': route });
	const parameters = { ...picked('billing.refund'), fixedFields: [] };
	const { fields } = await n8n
		.request('POST', '/dynamic-node-parameters/resource-mapper-fields', {
			nodeTypeAndVersion: { name: 'n8n-nodes-hermes.hermesTool', version: 2 },
			path: 'parameters.fields',
			methodName: 'getRouteFields',
			currentNodeParameters: { resource: 'action', operation: 'executeAction', ...parameters },
			credentials: await hermesCredentials(desk.gateway.url, { apiKey: desk.gateway.agent.key }),
		})
		.finally(() => desk.close());
	expect(fields).toHaveLength(80);
	expect(fields.map(({ defaultValue }) => defaultValue).join('').length).toBeLessThan(20_000);
});
