import { fingerprintOf, type HermesAction } from '../../../core/action';
import { now } from '../platform/clock';
import type { Reader, Transaction } from '../platform/database/database';
import type { Caller } from '../policy/caller';
import { lastApprovalInKeyRange } from '../records/approvals/read';
import { statusOf, type ApprovalRow } from '../records/approvals/row';
import { getExecution, lastExecutionInKeyRange } from '../records/executions/read';
import type { ExecutionRow } from '../records/executions/row';
import { carryOut, reserve } from './execute';
import type { Gateway } from './gateway';
import type { Reply } from './reply';
import { requestApproval } from './requestApproval';

export const REPEAT_MINUTES = 10;
const DIGITS = 9;

/** Identical calls that count as one. They share an idempotency key, and at most one approval. */
type Round = { key: string; approval?: ApprovalRow };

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
async function roundOf(tx: Transaction, caller: Caller, action: HermesAction): Promise<Round> {
	const fingerprint = fingerprintOf(action);
	const keyOf = (round: number): string =>
		`mcp-${fingerprint}-${String(round).padStart(DIGITS, '0')}`;
	const numberOf = (row?: { idempotency_key: string | null }): number =>
		Number(row?.idempotency_key?.slice(-DIGITS)) || 0;
	const range: [string, string] = [keyOf(1), keyOf(10 ** DIGITS - 1)];
	await tx.lock(`round ${fingerprint}`);
	const execution = await lastExecutionInKeyRange(tx, caller, range);
	const filed = await lastApprovalInKeyRange(tx, caller, range);
	const last = Math.max(numberOf(execution), numberOf(filed));
	const approval = numberOf(filed) === last ? filed : undefined;
	const endedAt = Math.max(
		execution && numberOf(execution) === last ? executionEnd(execution) : 0,
		approval ? await approvalEnd(tx, caller, approval) : 0,
	);
	const isOpen = now() < endedAt + REPEAT_MINUTES * 60_000;
	return isOpen ? { key: keyOf(last), approval } : { key: keyOf(last + 1) };
}

/**
 * Runs the action, or files it for approval, unless an identical call has just done so. Gives the
 * approval if such a call filed one.
 */
export async function executeOnce(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	isRead: boolean,
): Promise<Reply | ApprovalRow> {
	// One transaction: a clean-up between the two could give identical calls different rounds.
	const round = await gateway.db.transaction(async (tx) => {
		const { key, approval } = await roundOf(tx, caller, action);
		if (approval) return { approval };
		const keyed = { ...action, idempotency_key: key };
		return { keyed, reserved: await reserve(tx, gateway, caller, isRead ? action : keyed) };
	});
	if (round.approval) return round.approval;
	const { keyed, reserved } = round;
	const tried = await carryOut(gateway, isRead ? action : keyed, reserved);
	if (tried.refusalCode !== 'APPROVAL_REQUIRED') return tried;
	return requestApproval(gateway, caller, keyed, { on_approval: 'execute' });
}
