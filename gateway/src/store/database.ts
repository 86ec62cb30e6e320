import { HermesError } from '../../../core/error';

export type SqlValue = string | number | null;

/** Plain SQL with `?` placeholders. */
export type Sql = {
	all<Row>(text: string, ...values: SqlValue[]): Promise<Row[]>;
	/** Resolves to the number of rows changed. */
	run(text: string, ...values: SqlValue[]): Promise<number>;
	/** What the transactions of one commit have read. Emptied by a write to any but the busy tables. */
	memo?: Map<string, unknown>;
};

export type Reader = Pick<Sql, 'all' | 'memo'>;

export type Database = Reader & {
	/**
	 * Resolves once the changes are on disk. Transactions run one at a time, across processes, so
	 * `work` can read and then write without a race. It must wait for nothing but its own queries,
	 * and may be run again if another transaction that shares its commit fails.
	 */
	transaction<T>(work: (tx: Sql) => Promise<T>): Promise<T>;
	/** Marks this process as serving until it ends. True if it is certain that no other does. */
	joinAsServer(): boolean;
	close(): Promise<void>;
};

const UNAVAILABLE = 'STORE_UNAVAILABLE';

/** `cause` is only a code, since a driver's message can hold the database's address. */
export function storeUnavailable(cause: string): HermesError {
	const message = `The gateway's database is unreachable or full (${cause}), so this request ran nothing.`;
	return new HermesError(UNAVAILABLE, message, { cause, retry_after: 1 });
}

/** Whether the error is an answer to the request, after which the transaction can go on. */
export function isRefusal(error: unknown): error is HermesError {
	return error instanceof HermesError && error.code !== UNAVAILABLE;
}

export async function first<Row>(
	reader: Reader,
	text: string,
	...values: SqlValue[]
): Promise<Row | undefined> {
	return (await reader.all<Row>(text, ...values))[0];
}

/** For a query that every action makes. It must not read executions, audit entries or limit usage. */
export async function remembered<Row>(
	reader: Reader,
	text: string,
	value?: string,
): Promise<Row[]> {
	const key = value === undefined ? text : text + value;
	const rows =
		(reader.memo?.get(key) as Row[] | undefined) ??
		(await reader.all<Row>(text, ...(value === undefined ? [] : [value])));
	reader.memo?.set(key, rows);
	return rows;
}

/** Table and column names come from the code, never from a request. */
export async function insert(tx: Sql, table: string, row: Record<string, SqlValue>): Promise<void> {
	const columns = Object.keys(row);
	const text = `INSERT INTO ${table} (${columns.join()}) VALUES (${'?,'.repeat(columns.length - 1)}?)`;
	await tx.run(text, ...Object.values(row));
}

/** Stores the changes, and gives the row as it now is. */
export async function update<Row extends { id: string }>(
	tx: Sql,
	table: string,
	row: Row,
	changes: Partial<Row>,
): Promise<Row> {
	const assignments = Object.keys(changes).map((column) => `${column} = ?`);
	const values = Object.values(changes) as SqlValue[];
	await tx.run(`UPDATE ${table} SET ${assignments.join()} WHERE id = ?`, ...values, row.id);
	return { ...row, ...changes };
}
