import type { HermesAction } from '../../../../core/action';
import { approvalRequired } from '../../../../core/approval';
import { HermesError } from '../../../../core/error';
import { asRefusal, type MayLock } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import type { Charge } from '../../policy/limits';
import type { RepeatRule } from '../../policy/repeats';
import { findWaitingTwin } from '../../records/approvals/read';
import { approvedAction, statusOf, type ApprovalRow } from '../../records/approvals/row';
import type { ExecutionRow } from '../../records/executions/row';
import { authorize, type Authorization } from './authorize';
import type { Gateway } from '../gateway';
import { combinedHold, findRepeat, lockTwins, repeatRulesOn, weighHistory } from './history';
import type { Research } from './lookUp';

export type Weighed = Authorization & { approval: ApprovalRow | undefined; charges: Charge[] };

/** What a door brings beside the request. */
export type Occasion = { caller: Caller; research: Research; repeatDefault?: RepeatRule };

/**
 * All that decides whether a request runs now: policy, its approval, repeats and limits. Gives the
 * earlier execution instead, if the request is a repeat that is answered with it.
 */
export async function weigh(
	reader: MayLock,
	gateway: Gateway,
	{ caller, research, repeatDefault }: Occasion,
	request: HermesAction,
	bearing: ApprovalRow | undefined,
): Promise<Weighed | ExecutionRow> {
	const rules = await repeatRulesOn(reader, gateway, caller, request, repeatDefault);
	const approval =
		bearing ??
		(rules.length > 0
			? await findWaitingTwin(reader, caller, await lockTwins(reader, gateway, request))
			: undefined);
	if (approval && statusOf(approval) !== 'approved') {
		return {
			...(await authorize(reader, gateway, caller, request, approval, research)),
			approval,
			charges: [],
		};
	}
	const repeat = await findRepeat(
		reader,
		gateway,
		caller,
		approval ? approvedAction(approval) : request,
		rules,
	);
	// Before the lookups, since the first run may be what has changed the facts.
	if (repeat?.rule.effect === 'replay') return repeat.execution;
	const authorization = await authorize(reader, gateway, caller, request, approval, research);
	const history = await weighHistory(reader, gateway, authorization.situation, repeat).catch(
		asRefusal,
	);
	if (history instanceof HermesError) {
		// If a limit cannot read the amount and the action is held anyway, a person is asked instead.
		if (authorization.held && history.details.missing === 'sum')
			return { ...authorization, approval, charges: [] };
		throw history;
	}
	const { charges, holds } = history;
	const hold = approval ? undefined : combinedHold(authorization.verdict, holds);
	const held = hold ? approvalRequired(request, hold.rule, hold.message) : authorization.held;
	return Object.assign(authorization, { held, approval, charges });
}
