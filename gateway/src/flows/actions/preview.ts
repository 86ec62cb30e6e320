import { routeOf, type HermesAction } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { buildResult, type Outcome } from '../../../../core/result';
import { currentDate } from '../../platform/clock';
import type { Caller } from '../../policy/caller';
import type { ExecutionRow } from '../../records/executions/row';
import { checkNotPaused } from '../../records/pauses';
import { approvalBearingOn } from './authorize';
import type { Gateway } from '../gateway';
import { withResearch } from './lookUp';
import type { Reply } from './reply';
import { type Weighed, weigh } from './weigh';

/** Gives the earlier execution if the action would be answered with its result. */
async function foresee(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Weighed | ExecutionRow> {
	const bearing = await approvalBearingOn(gateway.db, caller, action);
	return withResearch(gateway, (research) =>
		weigh(gateway.db, gateway, { caller, research }, action, bearing),
	);
}

function replyWith(action: HermesAction, outcome: Outcome): Reply {
	return { result: buildResult(action, outcome, currentDate()) };
}

/** Throws whatever would keep the action from running now. */
export async function validateAction(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Reply> {
	const weighed = await foresee(gateway, caller, action);
	if ('id' in weighed) {
		// Not "valid", which a workflow may take as permission to carry the action out by itself.
		const message =
			'The same action was already carried out, so it would get that result and not run.';
		throw new HermesError('ALREADY_DONE', message, { execution_id: weighed.id });
	}
	const { held, prepared, verdict } = weighed;
	if (held) throw held;
	if (prepared instanceof HermesError) throw prepared;
	await checkNotPaused(gateway.db);
	return replyWith(action, {
		status: 'valid',
		result: { valid: true, rule: verdict.rule, unused_fields: prepared.unused },
	});
}

export async function dryRunAction(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Reply> {
	const weighed = await foresee(gateway, caller, action);
	if ('id' in weighed)
		return replyWith(action, {
			status: 'dry_run',
			result: { decision: 'replay', execution_id: weighed.id },
		});
	const { held, prepared, verdict, action: authorized } = weighed;
	if (held?.code === 'APPROVAL_REJECTED') throw held;
	const isReady = !(prepared instanceof HermesError);
	const result = {
		decision: held ? 'approve' : 'allow',
		rule: held?.details.rule ?? verdict.rule,
		message: held?.details.message,
		configured: isReady,
		setup: isReady ? undefined : prepared.message,
		unused_fields: isReady ? prepared.unused : [],
		would_send: isReady
			? gateway.redact(prepared.request)
			: { route: routeOf(action), data: authorized.data },
	};
	return replyWith(action, { status: 'dry_run', result, approval_required: !!held });
}
