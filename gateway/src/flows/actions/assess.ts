import { routeOf, type HermesAction } from '../../../../core/action';
import { checkNotRejected } from '../../../../core/approval';
import { splitRoute } from '../../../../core/catalog';
import { HermesError, ruleError } from '../../../../core/error';
import { sha256 } from '../../../../core/json';
import { unsupportedService } from '../../../../core/router';
import { validationError } from '../../../../core/schema';
import { currentDate } from '../../platform/clock';
import type { Reader, Transaction } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { lookupsFor, withFacts } from '../../policy/facts';
import { judge, specsOf, type Hold, type Situation, type Verdict } from '../../policy/judge';
import type { ApprovalRow } from '../../records/approvals/row';
import { auditRequest } from '../../records/audit/entries';
import type { Prepared } from '../../services/service';
import type { Gateway } from '../gateway';
import type { Research } from './lookUp';
import { environmentRefusal, handlerFor, offeredRoutes, prepare } from './routeRegistry';

export type Assessment = {
	/** Never `block`, which is thrown. */
	verdict: Verdict;
	situation: Situation;
	/** An error if the service is not set up. That is no fault of the action, so it can be approved. */
	prepared: Prepared | HermesError;
};

function unsupported(routes: string[], action: HermesAction): HermesError {
	const known = routes.map(splitRoute);
	const offered = known.filter((route) => route.target_service === action.target_service);
	if (offered.length === 0) {
		return unsupportedService(action.target_service, [
			...new Set(known.map((route) => route.target_service)),
		]);
	}
	const names = offered.map((route) => route.operation).join(', ');
	const message = `${action.target_service} has no operation "${action.operation}". It offers: ${names}.`;
	return new HermesError('UNSUPPORTED_OPERATION', message);
}

export function blocked(action: HermesAction, { rule, message: why }: Hold): HermesError {
	const message = `Action "${action.action}" (${routeOf(action)}) is blocked by the gateway's rule "${rule}".`;
	return ruleError('BLOCKED_ACTION', message, { action: action.action, rule }, why);
}

/**
 * The one judgement of an action, for every door. Throws a HermesError to refuse it. With
 * `isReviewOnly` the gateway will not run the action, so its route need not be a known one.
 */
export async function assess(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	{ factsFor }: Pick<Research, 'factsFor'>,
	isReviewOnly = false,
): Promise<Assessment> {
	const route = routeOf(action);
	const handler = isReviewOnly ? undefined : await handlerFor(reader, gateway, caller, route);
	const specs = specsOf(gateway, route, handler);
	const fault = validationError(specs.flatMap((spec) => spec.validate(action.data, 'data')));
	// Faulty data is reported before the lookups. They could find nothing with it, and a rule would
	// then block the action without telling the agent what to put right.
	if (fault && lookupsFor(gateway.config.policy, route).length > 0) throw fault;
	const situation = { caller, action, facts: factsFor(caller, action), now: currentDate() };
	const verdict = judge(gateway, situation, handler);
	if (verdict.effect === 'block') throw verdict.fault ?? blocked(action, verdict);
	if (!isReviewOnly && !handler && specs.length === 0) {
		throw unsupported([...(await offeredRoutes(reader, gateway, caller)).keys()], action);
	}
	const refusal = fault ?? checkNotRejected(action);
	if (refusal) throw refusal;
	const prepared = prepare(handler, action);
	const elsewhere = environmentRefusal(caller, action, handler, prepared);
	if (elsewhere) throw elsewhere;
	return { verdict, situation, prepared };
}

/** The fields of `data` that will have no effect. */
export function unusedFields({ prepared }: Assessment): string[] {
	return prepared instanceof HermesError ? [] : prepared.unused;
}

/** Writes a refused request to the audit trail, with what policy made of it. */
export async function auditRefusal(
	tx: Transaction,
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	{ code, details }: HermesError,
	research: Research,
): Promise<void> {
	const facts = research.foundFor(action);
	const handler = await handlerFor(tx, gateway, caller, routeOf(action));
	const verdict = facts && judge(gateway, { caller, action, facts, now: currentDate() }, handler);
	const ruling = { code, effect: verdict?.effect, rule: details.rule ?? verdict?.rule };
	auditRequest(tx, 'action.refused', caller, withFacts(action, facts ?? {}), ruling);
}

/** As it is stored: a hash, since an address can hold a token. */
export function destinationOf(prepared: Prepared | HermesError): string | null {
	return prepared instanceof HermesError ? null : sha256(prepared.destination ?? '');
}

/** Whether the config now sends the action elsewhere than when it was put to the approvers. */
export function hasMoved(approval: ApprovalRow, prepared: Prepared | HermesError): boolean {
	const isComparable = approval.destination !== null && !(prepared instanceof HermesError);
	return isComparable && approval.destination !== destinationOf(prepared);
}
