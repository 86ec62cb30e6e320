import { firstIdAt } from '../../../gateway/src/platform/ids';
import { openDatabase } from '../../../gateway/src/platform/database/open';
import { until } from '../../support/until';
import { keyed, read, task, useGateway, write } from '../support/fixture';

const DAY = 86_400_000;
const limits = [{ name: 'quarter', route: '*', per: '90d', count: 1000 }];
const world = useGateway(() => ({ policy: { limits } }));
let db;
beforeAll(async () => (db = await openDatabase(world.gateway.env.HERMES_DATABASE_URL)));
afterAll(() => db.close());

const TIMES = {
	executions: ['created_at', 'finished_at'],
	approvals: ['created_at', 'decided_at', 'expires_at'],
	limit_usage: ['at'],
};
const IDS = ['executions.id', 'approvals.execution_id', 'limit_usage.execution_id'];

/** Moves every record into the past, then starts the gateway, which cleans up at once. */
async function pass(days, more = async () => undefined) {
	await world.gateway.stop();
	await db.transaction(async (tx) => {
		for (const [table, columns] of Object.entries(TIMES))
			await tx.run(`UPDATE ${table} SET ${columns.map((at) => `${at} = ${at} - ${days * DAY}`)}`);
		for (const [table, column] of IDS.map((name) => name.split('.'))) {
			const text = `SELECT DISTINCT ${column} AS id FROM ${table} WHERE ${column} IS NOT NULL`;
			for (const { id } of await tx.all(text)) {
				const older = firstIdAt('exe', parseInt(id.slice(4, 18), 16) / 1000 - days * DAY);
				const change = `UPDATE ${table} SET ${column} = ? WHERE ${column} = ?`;
				await tx.run(change, older + id.slice(18), id);
			}
		}
		await more(tx);
	});
	await world.gateway.start();
}
const statuses = async (table) =>
	(await db.all(`SELECT status FROM ${table} ORDER BY status`)).map(({ status }) => status);
const usage = async () => (await db.all('SELECT name FROM limit_usage')).length;

test('old finished records go; open, unknown and young ones stay', async () => {
	const { agent, approver, api } = world;
	await Promise.all(Array.from({ length: 120 }, () => agent.execute(task())));
	const spent = await world.approved(write());
	await agent.execute(spent);
	await approver.decide(await world.ask(write()), 'reject');
	const open = await world.ask(write());
	api.respond = () => ({ status: 400, body: {} });
	await agent.execute(read());
	api.respond = () => ({ status: 500, body: {} });
	const doubtful = await world.approved(write());
	expect((await agent.execute(doubtful)).body.status).toBe('unknown');
	const keepOpen = (tx) =>
		tx.run('UPDATE approvals SET expires_at = ? WHERE id = ?', Date.now() + 999 * DAY, open);
	await pass(3, keepOpen);
	api.respond = () => ({ body: {} });
	const young = keyed(read());
	const first = await agent.execute(young);

	await pass(29);
	await until(async () => (await statuses('executions')).length === 2);
	await until(async () => (await statuses('approvals')).length === 2);
	expect(await statuses('executions')).toEqual(['completed', 'unknown']);
	expect(await statuses('approvals')).toEqual(['approved', 'pending']);
	expect(await usage()).toBe(123);
	api.requests.length = 0;
	expect((await agent.execute(young)).body.result).toEqual(first.body.result);
	expect((await agent.execute(doubtful)).body.status).toBe('unknown');
	expect((await agent.execute(spent)).body.status).toBe('approval_required');
	expect(api.requests).toEqual([]);

	await pass(60);
	await until(async () => (await usage()) === 1);
}, 60_000);

test('after a clean-up, a repeated MCP call is neither run again nor blocked', async () => {
	const params = { name: 'create_task', arguments: { title: 'Call Ada' } };
	const call = async () => {
		const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
		const { body } = await world.agent.post('/mcp', request);
		const { status, replayed } = JSON.parse(body.result.content[0].text);
		return [status, replayed];
	};
	const twice = async () => {
		expect(await call()).toEqual(['completed', false]);
		expect(await call()).toEqual(['completed', true]);
	};
	const left = (count) => until(async () => (await statuses('executions')).length === count + 1);
	await twice();
	await pass(20);
	await twice();
	await pass(20);
	await left(1);
	await twice();
	await pass(31);
	await left(0);
	await twice();
}, 60_000);

test('a retention shorter than the life of idempotency keys is refused', async () => {
	world.gateway.writeConfig({ retention: '7d' });
	await expect(world.gateway.cli('check')).rejects.toThrow('retention: must be 30d or more');
});
