import pg from 'pg';
import { sha256 } from '../../../../core/json';
import { commitQueue } from './commitQueue';
import type { Writer } from './commit';
import {
	commitInDoubt,
	LockedOut,
	LostRace,
	storeUnavailable,
	type Database,
	type SqlValue,
} from './database';

// A lock ends with its transaction, and so with a replica that dies or freezes. Whoever meets one
// that is held for long steps back, and tries again.
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL lock_timeout = '400ms'`;
const LOCK = 'SELECT pg_advisory_xact_lock(hashtext(current_schema()), hashtext(?))';
const [DEADLOCK, LOCK_TIMEOUT] = ['40P01', '55P03'];
/** Classes of SQLSTATE that are about the server, not the statement: connection, space, shutdown. */
const OUTAGE = /^(08|25006|25P03|28|3D|53|57|58)/;
/** A prepared statement is there already, is gone or is stale, as behind a pooler that does not track them. */
const PREPARED_STATEMENT_FAULTS = ['42P05', '26000', '0A000'];
const CONNECTIONS = { reads: 6, transactions: 8, shared: 4 };

const statements = new Map<string, { name: string; text: string }>();
let isPreparing = true;

class PreparingTurnedOff extends LostRace {}

function statementFor(sql: string): { name?: string; text: string } {
	let count = 0;
	// A statement is named by its text, so that no two processes can give one name to different SQL.
	const statement = statements.get(sql) ?? {
		name: `h${sha256(sql).slice(0, 24)}`,
		text: sql.replace(/\?/g, () => `$${++count}`),
	};
	statements.set(sql, statement);
	// A named statement keeps its plan. One made for a list while the table was small would read all of it.
	return isPreparing && !sql.includes(' IN (?') ? statement : { text: statement.text };
}

async function query(
	client: pg.Pool | pg.PoolClient,
	sql: string,
	values?: SqlValue[],
	outage = storeUnavailable,
): Promise<pg.QueryResult> {
	const { name, text } = values ? statementFor(sql) : { name: undefined, text: sql };
	// TEXT cannot hold a NUL. Payloads are JSON, which escapes it; this is for a stray id or comment.
	const storable = values?.map((value) =>
		typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value,
	);
	try {
		return await client.query({ name, text, values: storable });
	} catch (error) {
		const { code = 'no answer' } = error as { code?: string };
		if (code === DEADLOCK) throw new LostRace('Transactions kept waiting for each other.');
		if (code === LOCK_TIMEOUT) throw new LockedOut();
		if (name && PREPARED_STATEMENT_FAULTS.includes(code)) {
			isPreparing = false;
			throw new PreparingTurnedOff();
		}
		throw error instanceof pg.DatabaseError && !OUTAGE.test(code) ? error : outage(code);
	}
}

async function begin(pool: pg.Pool): Promise<Writer> {
	const client = await pool
		.connect()
		.catch((error: { code?: string }) =>
			Promise.reject(storeUnavailable(error.code ?? 'no answer')),
		);
	const { stream } = (client as unknown as pg.Client).connection;
	const ask = (text: string, values?: SqlValue[]): Promise<pg.QueryResult> => {
		// What is asked at one moment leaves as one packet.
		stream.cork();
		process.nextTick(() => stream.uncork());
		return query(client, text, values);
	};
	const begun = ask(BEGIN);
	let hasBegun = false;
	begun.then(
		() => (hasBegun = true),
		() => undefined,
	);
	/** Reads may follow the BEGIN unanswered. Anything else would last, if the BEGIN had failed. */
	async function inside(text: string, values: SqlValue[]): Promise<pg.QueryResult> {
		if (hasBegun) return ask(text, values);
		if (text.startsWith('SELECT')) return (await Promise.all([begun, ask(text, values)]))[1];
		return begun.then(() => ask(text, values));
	}
	return {
		dialect: 'postgres',
		all: async <Row>(text: string, ...values: SqlValue[]) =>
			(await inside(text, values)).rows as Row[],
		run: async (text, ...values) => (await inside(text, values)).rowCount ?? 0,
		lock: async (name) => void (await inside(LOCK, [name])),
		async commit() {
			const outage = stream.writable ? commitInDoubt : storeUnavailable;
			const { command } = await query(client, 'COMMIT', undefined, outage);
			// After a failed statement, PostgreSQL answers a COMMIT by rolling back, with no error.
			if (command !== 'COMMIT') throw storeUnavailable('rolled back');
			client.release();
		},
		rollback: () =>
			ask('ROLLBACK').then(
				() => client.release(),
				() => client.release(true),
			),
	};
}

export function openPostgres(url: string): Database {
	const types = new pg.TypeOverrides();
	for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC])
		types.setTypeParser(type, Number);
	const common = {
		connectionString: url,
		types,
		connectionTimeoutMillis: 5000,
		query_timeout: 30_000,
		keepAlive: true,
		allowExitOnIdle: true,
	};
	const readers = new pg.Pool({ ...common, max: CONNECTIONS.reads });
	const writers = new pg.Pool({
		...common,
		pipeline: true,
		max: CONNECTIONS.transactions + CONNECTIONS.shared,
	});
	for (const pool of [readers, writers]) {
		// A lost connection also fails its next query, which is where it is handled.
		pool
			.on('error', () => undefined)
			.on('connect', (client) => client.on('error', () => undefined));
	}
	const alone = commitQueue({
		begin: () => begin(writers),
		count: CONNECTIONS.transactions,
		jobsPerCommit: 1,
	});
	const shared = commitQueue({
		begin: () => begin(writers),
		count: CONNECTIONS.shared,
		jobsPerCommit: 64,
		isSideBySide: true,
		retryIn: alone,
	});

	async function all<Row>(text: string, ...values: SqlValue[]): Promise<Row[]> {
		try {
			return (await query(readers, text, values)).rows as Row[];
		} catch (error) {
			if (error instanceof PreparingTurnedOff) return all(text, ...values);
			throw error;
		}
	}

	return {
		dialect: 'postgres',
		all,
		transaction: alone.transaction,
		sharedTransaction: shared.transaction,
		// A lock that proves a replica alive would be lost whenever PostgreSQL restarts.
		joinAsServer: () => false,
		async close() {
			await shared.idle();
			await alone.idle();
			await Promise.all([readers.end(), writers.end()]);
		},
	};
}
