import { routeOf, type HermesAction } from '../../../core/action';
import { checkNotRejected, sensitivityOf } from '../../../core/approval';
import { catalog, splitRoute } from '../../../core/catalog';
import { HermesError } from '../../../core/error';
import { unsupportedService } from '../../../core/router';
import { validationError } from '../../../core/schema';
import type { Gateway } from '../gateway';
import type { Prepared } from '../services/service';

export type Assessment = {
	/** Why a person must approve it first, if one must. */
	approvalRule: string | undefined;
	/** An error if the service is not set up. That is no fault of the action, so it can be approved. */
	prepared: Prepared | HermesError;
};

export function knownRoutes(gateway: Gateway): string[] {
	return [...new Set([...catalog.keys(), ...gateway.operations.keys()])];
}

function unsupported(gateway: Gateway, action: HermesAction): HermesError {
	const known = knownRoutes(gateway).map(splitRoute);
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

function prepare(gateway: Gateway, action: HermesAction): Prepared | HermesError {
	const route = routeOf(action);
	const operation = gateway.operations.get(route);
	if (!operation || operation.lacks) {
		const remedy = operation
			? `Set ${operation.lacks} in the gateway's config.`
			: 'Use custom_api for it.';
		return new HermesError('SERVICE_NOT_CONFIGURED', `${route} is not set up. ${remedy}`);
	}
	try {
		return operation.prepare(action.data);
	} catch (error) {
		if (error instanceof HermesError && error.code === 'SERVICE_NOT_CONFIGURED') return error;
		throw error;
	}
}

/**
 * The one judgement of an action, for every door. Throws a HermesError to refuse it. What the
 * gateway only has reviewed, and will not run, may have any route.
 */
export function assess(gateway: Gateway, action: HermesAction, isReviewOnly = false): Assessment {
	const route = routeOf(action);
	const spec = catalog.get(route);
	if (!isReviewOnly && !spec && !gateway.operations.has(route)) throw unsupported(gateway, action);
	const refusal =
		validationError(spec?.validate(action.data, 'data') ?? []) ?? checkNotRejected(action);
	if (refusal) throw refusal;
	const asked = action.requires_approval ? 'requires_approval' : undefined;
	return {
		approvalRule: sensitivityOf(action, spec?.isStarred(action.data) ?? false) ?? asked,
		prepared: prepare(gateway, action),
	};
}
