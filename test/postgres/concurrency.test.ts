import pg from 'pg';
import { actionOn } from '../support/actions';
import { clientFor, replicaOf, startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { until } from '../support/until';
import { startPgBouncer } from './pgBouncer';

let api, gateway;
beforeAll(async () => {
	api = await startServer();
	const routes = { 'shop.pay': { api: 'shop', method: 'POST', path: '/pay', sensitive: false } };
	gateway = await startGateway({
		services: { custom_api: { apis: { shop: { base_url: api.url } }, routes } },
		policy: {
			limits: [{ name: 'each', route: 'shop.pay', per: '1h', count: 3, by: 'data.customer' }],
		},
	});
});
afterAll(() => Promise.all([gateway.close(), api.close()]));

const pay = async (client, customer, more) =>
	(await client.execute({ ...actionOn('shop.pay', { customer }), ...more })).body;
const paidTo = (customer) => api.requests.filter(({ body }) => body.customer === customer).length;

test("a transaction that stands still holds up only its own customer, and not the audit log's entries", async () => {
	await pay(gateway.agent, 'held');
	const frozen = new pg.Client(gateway.env.HERMES_DATABASE_URL);
	await frozen.connect();
	await frozen.query(`BEGIN; SELECT pg_advisory_xact_lock(hashtext(current_schema()), hashtext(name))
		FROM (SELECT 'limit ' || name AS name FROM limit_totals UNION SELECT 'audit') names`);
	const held = Array.from({ length: 12 }, () => pay(gateway.agent, 'held'));
	const others = await Promise.all(['a', 'b', 'c'].map((customer) => pay(gateway.agent, customer)));
	expect([others.map(({ status }) => status), paidTo('held')]).toEqual([
		Array(3).fill('completed'),
		1,
	]);
	const { rows } = await frozen.query(
		"SELECT * FROM audit_unchained WHERE type = 'execution.finished'",
	);
	expect(rows.length).toBeGreaterThanOrEqual(3);
	await frozen.end();
	await Promise.all(held);
	expect(paidTo('held')).toBe(3);
});

test('actions that share their statements each keep their own key and outcome', async () => {
	const usual = api.respond;
	api.respond = ({ body }) => ({ status: body.customer.endsWith('0') ? 400 : 200, body });
	const customers = Array.from({ length: 60 }, (_, n) => `together-${n}`);
	const payAll = () =>
		Promise.all(customers.map((name) => pay(gateway.agent, name, { idempotency_key: name })));
	const rounds = [await payAll(), await payAll()];
	api.respond = usual;
	for (const [index, name] of customers.entries()) {
		// A refusal leaves its key free, so it is tried again.
		const [outcome, calls] = name.endsWith('0')
			? [{ status: 'failed' }, 2]
			: [{ status: 'completed', result: { body: { customer: name } } }, 1];
		expect(rounds.map((answers) => answers[index])).toMatchObject([outcome, outcome]);
		expect(paidTo(name)).toBe(calls);
	}
});

test('behind PgBouncer, commands and two replicas keep every key and limit, and the log verifies', async () => {
	const bouncer = await startPgBouncer(gateway.env.HERMES_DATABASE_URL);
	const env = {
		...gateway.env,
		HERMES_DATABASE_URL: bouncer.through(gateway.env.HERMES_DATABASE_URL),
	};
	const replicas = [0, 1].map(() => replicaOf({ folder: gateway.folder, env }));
	try {
		const clients = [];
		for (const replica of replicas) {
			await replica.start();
			clients.push(clientFor(replica, await replica.createKey('pooled', 'agent')));
		}
		await Promise.all(
			Array.from({ length: 20 }, (_, n) => [
				pay(clients[n % 2], 'limited'),
				pay(clients[n % 2], 'keyed', { idempotency_key: 'one' }),
			]).flat(),
		);
		expect([paidTo('limited'), paidTo('keyed')]).toEqual([3, 1]);
		await until(async () =>
			/^Entries 1 to \d+ are intact[^\n]*\n$/.test(await replicas[0].cli('audit', 'verify')),
		);
	} finally {
		await Promise.all(replicas.map((replica) => replica.stop()));
		bouncer.stop();
	}
});
