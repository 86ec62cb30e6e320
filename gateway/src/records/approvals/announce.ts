import { routeOf } from '../../../../core/action';
import type { EventType } from '../../../../core/events';
import type { Transaction } from '../../platform/database/database';
import type { WithIndexes } from '../../policy/indexes';
import { emit, type Waker } from '../events';
import { enqueueNotice, refreshSlackMessages } from '../notices';
import { wakeWaiters } from '../waits';
import { approvalResult, presentApproval, type Presenter } from './present';
import { requestedAction, waitsToBeSpent, type ApprovalRow } from './row';

export type Announcer = Presenter & Waker & WithIndexes;

function emitAbout(
	tx: Transaction,
	gateway: Announcer,
	type: EventType,
	approval: ApprovalRow,
): Promise<void> {
	const route = routeOf(requestedAction(approval));
	return emit(
		tx,
		gateway,
		type,
		approval.requester,
		() => presentApproval(tx, gateway, approval),
		route,
	);
}

/** Brings the chats' messages up to date. Call it after any change to a request that a person can see. */
export async function announceChange(
	tx: Transaction,
	gateway: Announcer,
	{ id, batch_id, status }: ApprovalRow,
): Promise<void> {
	if (gateway.config.slack) await refreshSlackMessages(tx, batch_id ?? id);
	if (batch_id || status !== 'pending') return;
	for (const chat of gateway.config.telegram?.chats ?? [])
		await enqueueNotice(tx, 'telegram', String(chat), { kind: 'update', id });
}

/** If the request has ended, tells subscribers and whoever sleeps on it. */
export async function announceOutcome(
	tx: Transaction,
	gateway: Announcer,
	approval: ApprovalRow,
): Promise<void> {
	await announceChange(tx, gateway, approval);
	if (waitsToBeSpent(approval)) return wakeWaiters(tx, approval.id);
	if (!(await approvalResult(tx, gateway, approval))) return;
	await emitAbout(tx, gateway, 'approval.finished', approval);
	await wakeWaiters(tx, approval.id);
}

export async function announce(
	tx: Transaction,
	gateway: Announcer,
	type: 'approval.requested' | 'approval.decided' | 'approval.expired',
	approval: ApprovalRow,
): Promise<ApprovalRow> {
	await emitAbout(tx, gateway, type, approval);
	if (type !== 'approval.requested') await announceOutcome(tx, gateway, approval);
	return approval;
}
