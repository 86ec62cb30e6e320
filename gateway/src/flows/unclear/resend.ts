import { findApproval } from '../../records/approvals/read';
import { requesterOf } from '../../records/approvals/row';
import { findExecution } from '../../records/executions/read';
import { executedAction, type ExecutionRow } from '../../records/executions/row';
import { isPaused } from '../../records/pauses';
import { liveClaims } from '../../records/subscriptions';
import { decide } from '../actions/decide';
import { withKnownValues } from '../actions/gather';
import { withNoRecords } from '../actions/whatIsKnown';
import { lookUp, LOOKUP_FAILED } from '../actions/lookUp';
import { requestFor } from '../actions/read';
import { destinationOf } from '../actions/routeRegistry';
import type { Gateway } from '../gateway';
import { whyRevoked } from '../people/identify';

/** Thrown when settling an unknown would mean sending the action again, and that is not allowed. */
export class ResendRefused extends Error {
	constructor(
		/** It may be allowed later, as after a pause. */
		readonly isForNow: boolean,
	) {
		super();
	}
}

/** Once a person has said what became of it, nothing more is sent. */
export async function checkNotEnded({ db }: Gateway, { id }: ExecutionRow): Promise<void> {
	const stored = await findExecution(db, id);
	if (stored?.status !== 'running' && !stored?.settle_at) throw new ResendRefused(false);
}

/** Sending it again needs the same destination, and all that the first try needed but room in the limits. */
export async function checkMayResend(gateway: Gateway, execution: ExecutionRow): Promise<void> {
	const { db } = gateway;
	const { approval_id, destination } = execution;
	const caller = requesterOf(execution);
	const request = requestFor(gateway, caller, executedAction(execution));
	const known = withNoRecords(gateway, request, await liveClaims(db), {});
	const { facts } = await lookUp(gateway, caller, known.content);
	const decision = decide(gateway, {
		...(await withKnownValues(db, gateway, { ...known, facts })),
		approval: approval_id ? await findApproval(db, approval_id) : undefined,
		revoked: await whyRevoked(db, caller),
	});
	if (decision.kind !== 'run' || destination !== destinationOf(decision.checked.prepared))
		throw new ResendRefused(decision.kind === 'refuse' && decision.error.code === LOOKUP_FAILED);
	await checkNotEnded(gateway, execution);
	if (await isPaused(db)) throw new ResendRefused(true);
}
