import { fingerprintOf, type HermesAction } from '../../../core/action';
import { statusOf, type ApprovalRow } from '../approvals/record';
import { getExecution, type ExecutionRow } from '../executions/record';
import type { Caller } from '../keys/keys';
import { first, type Reader } from '../store/database';

export const REPEAT_MINUTES = 10;
const DIGITS = 9;

/** Identical calls that count as one. They share an idempotency key, and at most one approval. */
export type Round = { key: string; approval?: ApprovalRow };

function executionEnd({ status, finished_at }: ExecutionRow): number {
	return status === 'unknown' ? Infinity : (finished_at ?? Infinity);
}

async function approvalEnd(reader: Reader, caller: Caller, approval: ApprovalRow): Promise<number> {
	const { execution_id, decided_at, expires_at } = approval;
	if (execution_id) return executionEnd(await getExecution(reader, caller, execution_id));
	const status = statusOf(approval);
	if (status === 'rejected') return decided_at ?? expires_at;
	return status === 'expired' ? expires_at : Infinity;
}

/**
 * MCP has no idempotency key, so one is made from the call and the number of its round. The number
 * goes up once the last round's outcome is old. It comes from the stored records and not from the
 * clock, so calls that arrive together agree on it.
 */
export async function roundOf(
	reader: Reader,
	caller: Caller,
	action: HermesAction,
): Promise<Round> {
	const fingerprint = fingerprintOf(action);
	const keyOf = (round: number): string =>
		`mcp-${fingerprint}-${String(round).padStart(DIGITS, '0')}`;
	const numberOf = (row?: { idempotency_key: string | null }): number =>
		Number(row?.idempotency_key?.slice(-DIGITS)) || 0;
	const latest = <Row>(table: string): Promise<Row | undefined> =>
		first<Row>(
			reader,
			`SELECT * FROM ${table} WHERE requester = ? AND idempotency_key BETWEEN ? AND ?
				ORDER BY idempotency_key DESC LIMIT 1`,
			caller.name,
			keyOf(1),
			keyOf(10 ** DIGITS - 1),
		);
	const execution = await latest<ExecutionRow>('executions');
	const filed = await latest<ApprovalRow>('approvals');
	const last = Math.max(numberOf(execution), numberOf(filed));
	const approval = numberOf(filed) === last ? filed : undefined;
	const endedAt = Math.max(
		execution && numberOf(execution) === last ? executionEnd(execution) : 0,
		approval ? await approvalEnd(reader, caller, approval) : 0,
	);
	const isOpen = Date.now() < endedAt + REPEAT_MINUTES * 60_000;
	return isOpen ? { key: keyOf(last), approval } : { key: keyOf(last + 1) };
}
