import pg from 'pg';
import { batched } from './batch';
import { LostRace, storeUnavailable, type Database, type Sql, type SqlValue } from './database';

// The lock is PostgreSQL's own, so replicas need nothing else to agree. It ends with the
// transaction, and so with a replica that dies or freezes.
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '20s';
	SELECT pg_advisory_xact_lock(hashtext('hermes:' || current_schema()))`;
const LOCK = 'SELECT pg_advisory_xact_lock(hashtext(current_schema()), hashtext(?))';
const DEADLOCK = '40P01';
/** Classes of SQLSTATE that are about the server, not the statement: connection, space, shutdown. */
const OUTAGE = /^(08|25006|25P03|28|3D|53|57|58)/;

const statements = new Map<string, { name: string; text: string }>();

async function query(
	client: pg.Pool | pg.PoolClient,
	sql: string,
	values?: SqlValue[],
): Promise<pg.QueryResult> {
	let count = 0;
	const statement = statements.get(sql) ?? {
		name: `s${statements.size}`,
		text: sql.replace(/\?/g, () => `$${++count}`),
	};
	statements.set(sql, statement);
	// TEXT cannot hold a NUL. Payloads are JSON, which escapes it; this is for a stray id or comment.
	const storable = values?.map((value) =>
		typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value,
	);
	try {
		return await client.query(storable ? { ...statement, values: storable } : sql);
	} catch (error) {
		const { code = 'no answer' } = error as { code?: string };
		if (code === DEADLOCK) throw new LostRace('Transactions kept waiting for each other.');
		throw error instanceof pg.DatabaseError && !OUTAGE.test(code) ? error : storeUnavailable(code);
	}
}

function sqlOn(client: () => pg.Pool | pg.PoolClient): Sql {
	return {
		all: async <Row>(text: string, ...values: SqlValue[]) =>
			(await query(client(), text, values)).rows as Row[],
		run: async (text, ...values) => (await query(client(), text, values)).rowCount ?? 0,
	};
}

export function openPostgres(url: string): Database {
	const types = new pg.TypeOverrides();
	for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC])
		types.setTypeParser(type, Number);
	const limits = {
		connectionTimeoutMillis: 5000,
		query_timeout: 30_000,
		keepAlive: true,
		allowExitOnIdle: true,
	};
	const readers = new pg.Pool({ connectionString: url, types, ...limits, max: 8 });
	const writers = new pg.Pool({ connectionString: url, types, ...limits, max: 1 });
	for (const pool of [readers, writers]) {
		// A lost connection also fails its next query, which is where it is handled.
		pool
			.on('error', () => undefined)
			.on('connect', (client) => client.on('error', () => undefined));
	}
	let held: pg.PoolClient | undefined;
	const writer = (): pg.PoolClient => held as pg.PoolClient;
	const release = (isBroken: boolean): void => {
		held?.release(isBroken);
		held = undefined;
	};
	const { transaction, idle } = batched({
		...sqlOn(writer),
		dialect: 'postgres',
		lock: async (name) => void (await query(writer(), LOCK, [name])),
		async begin() {
			held = await writers
				.connect()
				.catch((error: { code?: string }) =>
					Promise.reject(storeUnavailable(error.code ?? 'no answer')),
				);
			await query(writer(), BEGIN);
		},
		async commit() {
			// After a failed statement, PostgreSQL answers a COMMIT by rolling back, with no error.
			if ((await query(writer(), 'COMMIT')).command !== 'COMMIT')
				throw storeUnavailable('rolled back');
			release(false);
		},
		// Closing the connection rolls back, whatever state it is in.
		rollback: async () => release(true),
	});
	return {
		dialect: 'postgres',
		all: sqlOn(() => readers).all,
		transaction,
		// A lock that proves a replica alive would be lost whenever PostgreSQL restarts.
		joinAsServer: () => false,
		async close() {
			await idle();
			await Promise.all([readers.end(), writers.end()]);
		},
	};
}
