import { HermesError } from '../../../../core/error';

export type SqlValue = string | number | null;

export type Dialect = 'sqlite' | 'postgres';

/** Plain SQL with `?` placeholders. Its text is prepared once and kept, so it holds no values. */
export type Reader = { all<Row>(text: string, ...values: SqlValue[]): Promise<Row[]> };

export type Sql = Reader & {
	/** Resolves to the number of rows changed. */
	run(text: string, ...values: SqlValue[]): Promise<number>;
};

/**
 * One statement for all the transactions that ask under this name at the same moment. The `work` of
 * the first is given everyone's items, and answers in their order.
 */
type Together = <Item, Answer>(
	name: string,
	item: Item,
	work: (sql: Sql, items: Item[]) => Promise<Answer[]>,
) => Promise<Answer>;

export type Transaction = Sql & {
	dialect: Dialect;
	/** For a rule that spans rows: others that ask for the name wait until this transaction ends. */
	lock(name: string): Promise<void>;
	/** Collects items, and gives them to `write` together as the last step before the commit. */
	beforeCommit<Item>(write: (tx: Transaction, items: Item[]) => Promise<void>, item: Item): void;
	together: Together;
	/**
	 * What every action reads and few change: the pause and the live subscriptions. It lasts for one
	 * commit, and the transitions that change those records clear it.
	 */
	remembered: Map<string, unknown>;
};

export type Database = Reader & {
	dialect: Dialect;
	/**
	 * Resolves once the changes are on disk. `work` must wait for nothing but its own queries, and
	 * may be run again. Nothing may rely on transactions running one at a time.
	 */
	transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
	/**
	 * The same, for the short work that every action needs. It shares its commit and round trips with
	 * others, whose writes it may see before they end. Only `lock` keeps them out.
	 */
	sharedTransaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
	/** Marks this process as serving until it ends. True if it is certain that no other does. */
	joinAsServer(): boolean;
	close(): Promise<void>;
};

export const STORE_UNAVAILABLE = 'STORE_UNAVAILABLE';

/** `cause` is only a code, since a driver's message can hold the database's address. */
export function storeUnavailable(cause: string): HermesError {
	const trouble = /CERT|LEAF_SIGNATURE/.test(cause)
		? `has a certificate that is not trusted (${cause}). Name its authority's file as sslrootcert in HERMES_DATABASE_URL, and use the host name that the certificate has. This`
		: `is unreachable or full (${cause}), so this`;
	const message = `The gateway's database ${trouble} request ran nothing.`;
	return new HermesError(STORE_UNAVAILABLE, message, { cause, retry_after: 1 });
}

/** The answer to a COMMIT was lost. If it was stored, the gateway goes on from it by itself. */
export function commitInDoubt(cause: string): HermesError {
	const message = `The link to the gateway's database broke while this was being saved (${cause}), so it may still take effect. Look it up, or send it again with the same idempotency key.`;
	return new HermesError(STORE_UNAVAILABLE, message, { cause, retry_after: 1, in_doubt: true });
}

/** Whether the error is an answer to the request, after which the transaction can go on. */
export function isRefusal(error: unknown): error is HermesError {
	return error instanceof HermesError && error.code !== STORE_UNAVAILABLE;
}

/** For `catch`: gives a refusal as a value, and throws anything else on. */
export function asRefusal(error: unknown): HermesError {
	if (isRefusal(error)) return error;
	throw error;
}

export async function first<Row>(
	reader: Reader,
	text: string,
	...values: SqlValue[]
): Promise<Row | undefined> {
	return (await reader.all<Row>(text, ...values))[0];
}

/** Reads once for all the transactions that share a commit. */
export function remember<Value>(
	reader: Reader & Partial<Pick<Transaction, 'remembered'>>,
	key: string,
	read: () => Promise<Value>,
): Promise<Value> {
	const value = (reader.remembered?.get(key) as Promise<Value> | undefined) ?? read();
	reader.remembered?.set(key, value);
	return value;
}

/** Reads the rows of many keys at once, if the reader is a transaction that others share. */
export async function readTogether<Row>(
	reader: Reader & Partial<Pick<Transaction, 'together'>>,
	name: string,
	key: string,
	read: (reader: Reader, keys: string[]) => Promise<Array<Row | undefined>>,
): Promise<Row | undefined> {
	return reader.together ? reader.together(name, key, read) : (await read(reader, [key]))[0];
}

/** What may be a transaction, and then takes the locks that it is asked for. */
export type MayLock = Reader & Partial<Pick<Transaction, 'lock'>>;

/** Another transaction got there first. This one is undone and run again, and then sees that. */
export class LostRace extends Error {}

/** Another transaction has held a lock for long. */
export class LockedOut extends LostRace {}

/** For a transition that the caller has just found possible, and so can lose only to a race. */
export function won<Row>(row: Row | undefined): Row {
	if (row === undefined) throw new LostRace('A record kept changing under its transaction.');
	return row;
}
