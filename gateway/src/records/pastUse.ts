// What ran before a limit was there to count it.
import type { HermesAction } from '../../../core/action';
import { fieldsOf } from '../../../core/json';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { firstIdAt } from '../platform/ids';
import type { Caller } from '../policy/caller';
import type { Facts } from '../policy/facts';
import { approvedAction, factsOf, requesterOf, type ApprovalRow } from './approvals/row';
import { withEntries, type Entry } from './audit/entries';
import { executedAction, type ExecutionRow } from './executions/row';
import { bytesOf, readChunk } from './pages';

/** Few, since actions wait while these are added to a limit that is in force. */
const AT_ONCE = 50;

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

export async function* executionsIn(reader: Reader, { from, to }: Span): AsyncGenerator<Use[]> {
	const columns = 'id, requester, environment, action, status, created_at';
	const table = { name: 'executions', bytes: bytesOf('action'), columns };
	for (let after = firstIdAt('exe', from), hasMore = true; hasMore; ) {
		const values = [after, firstIdAt('exe', to)];
		const selection = { where: 'id > ? AND id < ?', values, order: 'id', limit: AT_ONCE };
		const chunk = await readChunk<ExecutionRow>(reader, table, selection);
		yield chunk.rows
			.filter(({ status }) => status !== 'failed')
			.map((row) => ({
				id: row.id,
				at: row.created_at,
				caller: { name: row.requester, role: 'agent', environment: row.environment },
				action: executedAction(row),
				mayFail: row.status !== 'completed',
			}));
		[after, hasMore] = [chunk.rows.at(-1)?.id ?? after, chunk.hasMore];
	}
}

/** A review counts from its yes, which can come `longestWait` after it was asked for. */
export async function* reviewsIn(
	reader: Reader,
	{ from, to }: Span,
	longestWait: number,
): AsyncGenerator<Use[]> {
	const table = { name: 'approvals', bytes: bytesOf('action', 'edited_data', 'facts') };
	const where = `id > ? AND id < ? AND counts_to_limits = 1 AND status = 'approved' AND decided_at > ?`;
	for (let after = firstIdAt('apr', from - longestWait), hasMore = true; hasMore; ) {
		const values = [after, firstIdAt('apr', to), from];
		const selection = { where, values, order: 'id', limit: AT_ONCE };
		const chunk = await readChunk<ApprovalRow>(reader, table, selection);
		yield chunk.rows.map((row) => ({
			id: row.id,
			at: row.decided_at ?? row.created_at,
			caller: requesterOf(row),
			action: approvedAction(row),
			facts: factsOf(row),
		}));
		[after, hasMore] = [chunk.rows.at(-1)?.id ?? after, chunk.hasMore];
	}
}

/** Activity must have caught up with it. There are none once the log's payloads have been purged. */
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

/** If it has not, it cannot before the transaction ends, and then gives back what it is charged here. */
export async function hasFailed(tx: Transaction, id: string): Promise<boolean> {
	const text = `SELECT status FROM executions WHERE id = ?${tx.dialect === 'postgres' ? ' FOR SHARE' : ''}`;
	return (await first<Pick<ExecutionRow, 'status'>>(tx, text, id))?.status === 'failed';
}
