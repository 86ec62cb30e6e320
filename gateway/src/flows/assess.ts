import { routeOf, type HermesAction } from '../../../core/action';
import { checkNotRejected } from '../../../core/approval';
import { splitRoute } from '../../../core/catalog';
import { HermesError } from '../../../core/error';
import { sha256 } from '../../../core/json';
import { unsupportedService } from '../../../core/router';
import { validationError } from '../../../core/schema';
import type { Reader, Transaction } from '../platform/database/database';
import type { Caller } from '../policy/caller';
import { judge, specsOf, type Verdict } from '../policy/judge';
import type { ApprovalRow } from '../records/approvals/row';
import { auditRequest } from '../records/audit/entries';
import type { Handler, Prepared } from '../services/service';
import type { Gateway } from './gateway';
import { handlerFor, offeredRoutes } from './routeRegistry';

export type Assessment = {
	/** Never `block`, which is thrown. */
	verdict: Verdict;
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

function blocked(action: HermesAction, rule: string): HermesError {
	const message = `Action "${action.action}" (${routeOf(action)}) is blocked by the gateway's rule "${rule}".`;
	return new HermesError('BLOCKED_ACTION', message, { action: action.action, rule });
}

function prepare(handler: Handler | undefined, action: HermesAction): Prepared | HermesError {
	if (!handler || handler.missingSetting) {
		const setting = handler?.missingSetting ?? 'services.custom_api.routes';
		const remedy = `Set ${setting} in the gateway's config, or activate an n8n workflow that performs it.`;
		return new HermesError('SERVICE_NOT_CONFIGURED', `${routeOf(action)} is not set up. ${remedy}`);
	}
	try {
		return handler.prepare(action.data);
	} catch (error) {
		if (error instanceof HermesError && error.code === 'SERVICE_NOT_CONFIGURED') return error;
		throw error;
	}
}

/**
 * The one judgement of an action, for every door. Throws a HermesError to refuse it. What the
 * gateway only has reviewed, and will not run, may have any route.
 */
export async function assess(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	isReviewOnly = false,
): Promise<Assessment> {
	const route = routeOf(action);
	const specs = specsOf(gateway, route);
	const handler = isReviewOnly ? undefined : await handlerFor(reader, gateway, route);
	const verdict = judge(gateway, caller, action, handler?.isUnlisted);
	if (verdict.effect === 'block') throw verdict.fault ?? blocked(action, verdict.rule);
	if (!isReviewOnly && !handler && specs.length === 0) {
		throw unsupported([...(await offeredRoutes(reader, gateway)).keys()], action);
	}
	const refusal =
		validationError(specs.flatMap((spec) => spec.validate(action.data, 'data'))) ??
		checkNotRejected(action);
	if (refusal) throw refusal;
	return { verdict, prepared: prepare(handler, action) };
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
): Promise<void> {
	const handler = await handlerFor(tx, gateway, routeOf(action));
	const { effect, rule } = judge(gateway, caller, action, handler?.isUnlisted);
	auditRequest(tx, 'action.refused', caller, action, { code, effect, rule: details.rule ?? rule });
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

/** What would be sent under today's config, with no judgement of it. */
export function tryToPrepare(
	handler: Handler | undefined,
	action: HermesAction,
): Prepared | HermesError {
	try {
		return prepare(handler, action);
	} catch (error) {
		if (error instanceof HermesError) return error;
		throw error;
	}
}
