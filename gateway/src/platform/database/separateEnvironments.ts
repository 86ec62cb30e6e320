import type { Transaction } from './database';

type Key = { name: string; role: string; environment: string; revoked_at: number | null };
type Subscription = {
	id: string;
	owner: string;
	role: string;
	events: string;
	details: string | null;
};

const ownerIn = (name: string, environment: string): string =>
	environment === 'production' ? name : `${name}\t${environment}`;

const environmentsOf = (keys: Key[]): string[] => [...new Set(keys.map((key) => key.environment))];

/** If the name was used in several environments, a row goes with its own, its request's or its execution's. */
async function moveRecords(
	tx: Transaction,
	name: string,
	environment: string,
	isOnlyOne: boolean,
): Promise<void> {
	const owner = ownerIn(name, environment);
	for (const table of ['executions', 'approvals', 'agent_tasks']) {
		const text = `UPDATE ${table} SET requester = ?, environment = ? WHERE requester = ? AND (? = 1 OR environment = ?)`;
		await tx.run(text, owner, environment, name, Number(isOnlyOne), environment);
	}
	const madeBy = (prefix: string): string =>
		`SELECT '${prefix}' || substr(id, 4) FROM executions WHERE requester = ?`;
	for (const [table, ids] of [
		['batches', 'SELECT batch_id FROM approvals WHERE requester = ?'],
		['tasks', madeBy('task')],
		['reminders', madeBy('rem')],
		['reports', madeBy('rep')],
	]) {
		const text = `UPDATE ${table} SET requester = ? WHERE requester = ? AND (? = 1 OR id IN (${ids}))`;
		await tx.run(text, owner, name, Number(isOnlyOne), owner);
	}
}

/** A claim may name its environment. Otherwise it is that of its keys, and production's if they differ. */
async function moveSubscription(tx: Transaction, row: Subscription, keys: Key[]): Promise<void> {
	const own = keys.filter(({ name, role }) => name === row.owner && role === row.role);
	const valid = own.filter(({ revoked_at }) => revoked_at === null);
	const found = environmentsOf(valid.length > 0 ? valid : own);
	const { environment = found.includes('production') ? 'production' : found[0], ...details } =
		JSON.parse(row.details ?? '{}') as { environment?: string };
	const owner = ownerIn(row.owner, environment ?? 'production');
	const kept = Object.keys(details).length > 0 ? JSON.stringify(details) : null;
	await tx.run('UPDATE subscriptions SET owner = ?, details = ? WHERE id = ?', owner, kept, row.id);
	for (const pattern of row.role === 'worker' ? (JSON.parse(row.events) as string[]) : [])
		await tx.run('INSERT INTO held_routes VALUES (?, ?) ON CONFLICT DO NOTHING', owner, pattern);
}

/** Gives what was stored outside production to an owner of its own, and has each claim hold its routes. */
export async function separateEnvironments(tx: Transaction): Promise<void> {
	const keys = await tx.all<Key>(
		"SELECT name, role, coalesce(environment, 'production') AS environment, revoked_at FROM api_keys",
	);
	const agents = keys.filter(({ role }) => role === 'agent');
	for (const name of new Set(agents.map((key) => key.name))) {
		const environments = environmentsOf(agents.filter((key) => key.name === name));
		for (const environment of environments.filter((one) => one !== 'production'))
			await moveRecords(tx, name, environment, environments.length === 1);
	}
	for (const row of await tx.all<Subscription>('SELECT * FROM subscriptions'))
		await moveSubscription(tx, row, keys);
}
