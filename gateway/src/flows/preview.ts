import { fingerprintOf, routeOf, type HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { buildResult } from '../../../core/result';
import { currentDate } from '../platform/clock';
import type { Caller } from '../policy/caller';
import { chargesFor } from '../policy/limits';
import { checkLimits } from '../records/limitUsage';
import { checkNotPaused } from '../records/pauses';
import { approvalBearingOn, authorize, type Authorization } from './authorize';
import type { Gateway } from './gateway';
import type { Reply } from './reply';

async function foresee(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Authorization> {
	return authorize(
		gateway.db,
		gateway,
		caller,
		action,
		await approvalBearingOn(gateway.db, caller, action, fingerprintOf(action)),
	);
}

/** Throws whatever would keep the action from running now. */
export async function validateAction(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Reply> {
	const { held, prepared, verdict, action: authorized } = await foresee(gateway, caller, action);
	if (held) throw held;
	if (prepared instanceof HermesError) throw prepared;
	await checkNotPaused(gateway.db);
	await checkLimits(gateway.db, chargesFor(gateway, caller, authorized));
	return {
		result: buildResult(
			action,
			{
				status: 'valid',
				result: { valid: true, rule: verdict.rule, unused_fields: prepared.unused },
			},
			currentDate(),
		),
	};
}

export async function dryRunAction(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Reply> {
	const { held, prepared, verdict, action: authorized } = await foresee(gateway, caller, action);
	if (held?.code === 'APPROVAL_REJECTED') throw held;
	await checkLimits(gateway.db, chargesFor(gateway, caller, authorized));
	const isReady = !(prepared instanceof HermesError);
	const result = {
		decision: held ? 'approve' : 'allow',
		rule: held?.details.rule ?? verdict.rule,
		configured: isReady,
		setup: isReady ? undefined : prepared.message,
		unused_fields: isReady ? prepared.unused : [],
		would_send: isReady
			? gateway.redact(prepared.request)
			: { route: routeOf(action), data: authorized.data },
	};
	return {
		result: buildResult(
			action,
			{ status: 'dry_run', result, approval_required: !!held },
			currentDate(),
		),
	};
}
