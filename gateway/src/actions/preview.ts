import { fingerprintOf, routeOf, type HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { buildResult } from '../../../core/result';
import { findApproval } from '../approvals/find';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { checkLimits } from '../policy/limits';
import { checkNotPaused } from '../policy/pause';
import { clear, type Clearance } from './clear';
import type { Reply } from './reply';

async function foresee(gateway: Gateway, caller: Caller, action: HermesAction): Promise<Clearance> {
	return clear(
		gateway.db,
		gateway,
		caller,
		action,
		await findApproval(gateway.db, caller, action, fingerprintOf(action)),
	);
}

/** Throws whatever would keep the action from running now. */
export async function validateAction(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Reply> {
	const { held, prepared, verdict, action: cleared } = await foresee(gateway, caller, action);
	if (held) throw held;
	if (prepared instanceof HermesError) throw prepared;
	await checkNotPaused(gateway.db);
	await checkLimits(gateway.db, gateway, caller, cleared);
	return {
		result: buildResult(
			action,
			{
				status: 'valid',
				result: { valid: true, rule: verdict.rule, unused_fields: prepared.unused },
			},
			new Date(),
		),
	};
}

export async function dryRunAction(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Reply> {
	const { held, prepared, verdict, action: cleared } = await foresee(gateway, caller, action);
	if (held?.code === 'APPROVAL_REJECTED') throw held;
	await checkLimits(gateway.db, gateway, caller, cleared);
	const isReady = !(prepared instanceof HermesError);
	const result = {
		decision: held ? 'approve' : 'allow',
		rule: held?.details.rule ?? verdict.rule,
		configured: isReady,
		setup: isReady ? undefined : prepared.message,
		unused_fields: isReady ? prepared.unused : [],
		would_send: isReady
			? gateway.redact(prepared.request)
			: { route: routeOf(action), data: cleared.data },
	};
	return {
		result: buildResult(
			action,
			{ status: 'dry_run', result, approval_required: !!held },
			new Date(),
		),
	};
}
