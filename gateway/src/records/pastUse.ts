// What ran before a limit or a rule was there to take note of it.
import type { HermesAction } from '../../../core/action';
import { fieldsOf } from '../../../core/json';
import { first, type Reader, type SqlValue, type Transaction } from '../platform/database/database';
import { firstIdAt, timeOfId } from '../platform/ids';
import type { Caller } from '../policy/caller';
import type { Facts } from '../policy/facts';
import { approvedAction, factsOf, requesterOf, type ApprovalRow } from './approvals/row';
import { withEntries, type Entry } from './audit/entries';
import { executedAction, type ExecutionRow } from './executions/row';
import { bytesOf, readChunk, type Table } from './pages';

/** How many records one transaction enters. Few, since actions wait for it. */
const AT_ONCE = 50;
/** How many records, of whatever route, one step of reading goes through. */
const IN_A_STEP = 1000;

/** An execution, or a review that passed. An execution's facts are in the audit log. */
export type Use = {
	id: string;
	at: number;
	caller: Caller;
	action: HermesAction;
	facts?: Facts;
	mayFail?: boolean;
};

export type Span = { from: number; to: number };

const APPROVALS = { name: 'approvals', bytes: bytesOf('action', 'edited_data', 'facts') };
const EXECUTIONS = {
	name: 'executions',
	bytes: bytesOf('action'),
	columns: 'id, requester, environment, route, action, status, created_at',
};

/** The newest first, a few at a time. */
async function* rowsIn<Row extends { id: string }>(
	reader: Reader,
	table: Table,
	{ from, to }: Span,
	filter: string,
	...given: SqlValue[]
): AsyncGenerator<Row[]> {
	const prefix = table === EXECUTIONS ? 'exe' : 'apr';
	for (let before = firstIdAt(prefix, to), hasMore = true; hasMore; ) {
		const values = [firstIdAt(prefix, from), before, ...given];
		const selection = {
			where: `id >= ? AND id < ? AND ${filter}`,
			values,
			order: 'id DESC',
			limit: AT_ONCE,
		};
		const chunk = await readChunk<Row>(reader, table, selection);
		yield chunk.rows;
		[before, hasMore] = [chunk.rows.at(-1)?.id ?? before, chunk.hasMore];
	}
}

/** The `|| ''` keeps the planner to the range of ids. */
const ON_ROUTE = "route || '' = coalesce(?, route)";

export function executionsIn(
	reader: Reader,
	span: Span,
	route?: string,
): AsyncGenerator<ExecutionRow[]> {
	return rowsIn(
		reader,
		EXECUTIONS,
		span,
		`status || '' <> 'failed' AND ${ON_ROUTE}`,
		route ?? null,
	);
}

export function executionsWith(
	reader: Reader,
	span: Span,
	status: 'running' | 'unknown',
): AsyncGenerator<ExecutionRow[]> {
	return rowsIn(reader, EXECUTIONS, span, 'status = ?', status);
}

export function approvalsIn(
	reader: Reader,
	span: Span,
	route?: string,
): AsyncGenerator<ApprovalRow[]> {
	return rowsIn(
		reader,
		APPROVALS,
		span,
		`status || '' IN ('pending', 'approved') AND ${ON_ROUTE}`,
		route ?? null,
	);
}

/** Where one step of reading back from `to` ends. It is 0 for the last step. */
export async function startOfLatest(
	reader: Reader,
	to: number,
	withExecutions: boolean,
): Promise<number> {
	const startIn = async (table: string, prefix: string): Promise<number> => {
		const text = `SELECT id FROM ${table} WHERE id < ? ORDER BY id DESC LIMIT 1 OFFSET ${IN_A_STEP}`;
		const row = await first<{ id: string }>(reader, text, firstIdAt(prefix, to));
		return row ? Math.min(timeOfId(row.id), to - 1) || 0 : 0;
	};
	return Math.max(
		await startIn('approvals', 'apr'),
		withExecutions ? await startIn('executions', 'exe') : 0,
	);
}

export async function* usesByExecutions(reader: Reader, span: Span): AsyncGenerator<Use[]> {
	for await (const rows of executionsIn(reader, span))
		yield rows.map((row) => ({
			id: row.id,
			at: row.created_at,
			caller: requesterOf(row),
			action: executedAction(row),
			mayFail: row.status !== 'completed',
		}));
}

/** A review counts from its yes, which can come `longestWait` after it was asked for. */
export async function* usesByReviews(
	reader: Reader,
	{ from, to }: Span,
	longestWait: number,
): AsyncGenerator<Use[]> {
	const filter = "counts_to_limits = 1 AND status = 'approved' AND decided_at > ?";
	for await (const rows of rowsIn<ApprovalRow>(
		reader,
		APPROVALS,
		{ from: from - longestWait, to },
		filter,
		from,
	))
		yield rows.map((row) => ({
			id: row.id,
			at: row.decided_at ?? row.created_at,
			caller: requesterOf(row),
			action: approvedAction(row),
			facts: factsOf(row),
		}));
}

/** Reads them from the audit log, through Activity, which must be up to date. Purged payloads leave none. */
export async function factsOfExecution(reader: Reader, id: string): Promise<Facts> {
	const row = await first<{ seqs: string }>(
		reader,
		'SELECT seqs FROM activity WHERE execution_id = ?',
		id,
	);
	const seqs = JSON.parse(row?.seqs ?? '[]') as number[];
	let start: Entry | undefined;
	for await (const [, entries] of withEntries(reader, seqs, (seq) => [seq]))
		start = entries.findLast(({ type }) => type === 'execution.started') ?? start;
	return fieldsOf(fieldsOf(start?.payload).facts);
}

/** Locks the execution, so that it can fail only after this transaction, and is then refunded what it is charged here. */
export async function hasFailed(tx: Transaction, id: string): Promise<boolean> {
	const text = `SELECT status FROM executions WHERE id = ?${tx.dialect === 'postgres' ? ' FOR SHARE' : ''}`;
	return (await first<Pick<ExecutionRow, 'status'>>(tx, text, id))?.status === 'failed';
}
