import { foldName, routeOf, type HermesAction } from './action';
import { checkNotRejected, sensitivityOf } from './approval';
import type { ApiRoutes } from './capabilities';
import { catalog, routeByLabel } from './catalog';
import { HermesError } from './error';
import { findPattern } from './patterns';
import type { HermesActionRouter } from './router';
import { validationError } from './schema';
import type { CustomSchemas, DataRule } from './schema/custom';
import { withoutUnset } from './schema/unset';

export type ApprovalMode =
	| 'require_approval_for_sensitive_actions'
	| 'always_require_approval'
	| 'allow_safe_actions_only'
	| 'full_auto_mode';

export type Policy = {
	approvalMode: ApprovalMode;
	allowed: string[];
	blocked: string[];
	sensitive: string[];
	schemas: CustomSchemas;
	useBuiltInCatalog: boolean;
	router: HermesActionRouter;
	/** The API's own routes, once they have been asked for. They only ever tighten a decision. */
	apiRoutes?: ApiRoutes;
};

/** The action may go on; `approvalRule` names why it first needs a person, if it does. */
export type Clearance = { approvalRule?: string };

/** Every name under which a list can tighten a decision on this action. */
function namesOf(action: HermesAction, { apiRoutes }: Policy): string[] {
	const route = routeOf(action);
	const ownLabels = [catalog.get(route)?.label, apiRoutes?.get(route)?.label];
	return [foldName(action.action), route, ...ownLabels.filter((label) => label !== undefined)];
}

function isSensitive(action: HermesAction, policy: Policy): boolean {
	return policy.useBuiltInCatalog && !!catalog.get(routeOf(action))?.isSensitive(action.data);
}

function refusal(code: string, action: HermesAction, why: string, rule: string): HermesError {
	const message = `Action "${action.action}" (${routeOf(action)}) ${why}.`;
	return new HermesError(code, message, { action: action.action, rule });
}

/** The agent picks the label, so it must not pass for another route or open a sensitive one. */
function isBorrowed(action: HermesAction, policy: Policy): boolean {
	const [label, route] = [foldName(action.action), routeOf(action)];
	if (label === catalog.get(route)?.label) return false;
	if (routeByLabel.has(label) || label.includes('.') || isSensitive(action, policy)) return true;
	const own = policy.apiRoutes?.get(route);
	if (label === own?.label) return false;
	const others = [...(policy.apiRoutes?.values() ?? [])];
	return !!own?.schema?.['x-sensitive'] || others.some((other) => other.label === label);
}

export function checkLists(action: HermesAction, policy: Policy): HermesError | undefined {
	const blockedBy = findPattern(policy.blocked, namesOf(action, policy));
	if (blockedBy) {
		return refusal('BLOCKED_ACTION', action, 'is blocked', `blockedActions: ${blockedBy}`);
	}
	if (policy.allowed.length === 0) return undefined;
	const labels = isBorrowed(action, policy) ? [] : [foldName(action.action)];
	if (findPattern(policy.allowed, [routeOf(action), ...labels])) return undefined;
	return refusal('ACTION_NOT_ALLOWED', action, 'is not on the allow list', 'allowedActions');
}

/** Whether the API's labels could make the decision on this action stricter. */
export function needsApiLabels(action: HermesAction, policy: Policy): boolean {
	const route = routeOf(action);
	const shipped = catalog.get(route);
	const isAllowedByLabel =
		policy.allowed.length > 0 &&
		!findPattern(policy.allowed, [route]) &&
		foldName(action.action) !== shipped?.label;
	const services = policy.router.services();
	const mayBeApiLabel = (entry: string): boolean =>
		!services.some((service) => entry.startsWith(`${service}.`)) &&
		!(shipped && routeByLabel.has(entry));
	const schemas = policy.schemas.map(({ pattern }) => pattern);
	const unmatched = [...policy.blocked, ...policy.sensitive, ...schemas].filter(
		(entry) => !findPattern([entry], namesOf(action, policy)),
	);
	return isAllowedByLabel || unmatched.some(mayBeApiLabel);
}

/** The schemas that this action's `data` must pass. */
export function dataRulesFor(action: HermesAction, policy: Policy): DataRule[] {
	const names = namesOf(action, policy);
	const shipped = policy.useBuiltInCatalog ? catalog.get(routeOf(action)) : undefined;
	return [
		...policy.schemas.filter(({ pattern }) => findPattern([pattern], names)),
		...(shipped ? [{ ...shipped, rule: `catalog: ${shipped.route}` }] : []),
	];
}

/** The action as it is judged and sent. */
export function withoutUnsetFields(action: HermesAction, policy: Policy): HermesAction {
	const schemas = dataRulesFor(action, policy).map(({ schema }) => schema);
	return { ...action, data: withoutUnset(action.data, schemas) };
}

function checkData(action: HermesAction, policy: Policy): HermesError | undefined {
	const verdicts = dataRulesFor(action, policy).map(({ rule, validate }) => ({
		rule,
		faults: validate(action.data, 'data'),
	}));
	return validationError(
		verdicts.flatMap((verdict) => verdict.faults),
		{ rule: verdicts.find((verdict) => verdict.faults.length > 0)?.rule },
	);
}

function applyMode(action: HermesAction, policy: Policy): Clearance | HermesError {
	const listed = findPattern(policy.sensitive, namesOf(action, policy));
	const marked = dataRulesFor(action, policy).find((rule) => rule.isSensitive(action.data));
	const sensitive = listed
		? `sensitiveActions: ${listed}`
		: (marked?.rule ?? sensitivityOf(action, false));
	const asked = action.requires_approval ? 'requires_approval' : undefined;
	const rule = sensitive ?? asked;
	switch (policy.approvalMode) {
		case 'always_require_approval':
			return { approvalRule: 'approvalMode: always_require_approval' };
		case 'allow_safe_actions_only':
			return rule ? refusal('UNSAFE_ACTION', action, 'is not a safe action', rule) : {};
		case 'full_auto_mode':
			return { approvalRule: asked };
		default:
			return { approvalRule: rule };
	}
}

/** The node's checks after the envelope, in their order. */
export function evaluatePolicy(action: HermesAction, policy: Policy): Clearance | HermesError {
	return (
		checkLists(action, policy) ??
		policy.router.checkService(action) ??
		checkData(action, policy) ??
		checkNotRejected(action) ??
		applyMode(action, policy)
	);
}
