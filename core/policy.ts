import { foldName, routeOf, type HermesAction } from './action';
import { checkNotRejected, sensitivityOf } from './approval';
import type { ApiRoutes } from './capabilities';
import { catalog, routeByLabel } from './catalog';
import { HermesError, ruleError } from './error';
import { catalogFormOf } from './forms';
import type { PlainForm } from './forms/plainForm';
import { isObject, type JsonObject } from './json';
import { findPattern } from './patterns';
import type { HermesActionRouter } from './router';
import { isRead } from './routeSpec';
import { rulingOn, type Rule } from './rules/ruling';
import type { KnownAnswers } from './rules/subject';
import { validationError } from './schema';
import type { CustomSchemas, DataSchema } from './schema/custom';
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
	/** Services that the builder has listed, whose routes nothing describes. */
	extraServices?: string[];
	rules?: Rule[];
	context?: JsonObject;
	facts?: JsonObject;
	known?: KnownAnswers;
};

/** The action may go on; `approvalRule` names why it first needs a person, if it does. */
export type Clearance = {
	approvalRule?: string;
	/** What that rule wants the agent and the approver to be told. */
	message?: string;
	/** The Allow rule of the node's that passed it. */
	allowRule?: string;
};

/** Every name under which a list can tighten a decision on this action. */
function namesOf(action: HermesAction, { apiRoutes }: Policy): string[] {
	const route = routeOf(action);
	const ownLabels = [catalog.get(route)?.label, apiRoutes?.get(route)?.label];
	return [foldName(action.action), route, ...ownLabels.filter((label) => label !== undefined)];
}

function isSensitive(action: HermesAction, policy: Policy): boolean {
	return policy.useBuiltInCatalog && !!catalog.get(routeOf(action))?.isSensitive(action.data);
}

function refusal(
	code: string,
	action: HermesAction,
	why: string,
	rule: string,
	said?: string,
): HermesError {
	const message = `Action "${action.action}" (${routeOf(action)}) ${why}.`;
	return ruleError(code, message, { action: action.action, rule }, said);
}

/**
 * Whether the allow list must ignore the action's label. The agent picks the label, so it must not
 * pass for another route or open a sensitive one.
 */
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

/** The schemas that this action's `data` must pass. */
export function schemasFor(action: HermesAction, policy: Policy): DataSchema[] {
	const names = namesOf(action, policy);
	const shipped = policy.useBuiltInCatalog ? catalog.get(routeOf(action)) : undefined;
	return [
		...policy.schemas.filter(({ pattern }) => findPattern([pattern], names)),
		...(shipped ? [{ ...shipped, rule: `catalog: ${shipped.route}` }] : []),
	];
}

/** The action as it is judged and sent. */
export function withoutUnsetFields(action: HermesAction, policy: Policy): HermesAction {
	const schemas = schemasFor(action, policy).map(({ schema }) => schema);
	return { ...action, data: withoutUnset(action.data, schemas) };
}

function checkData(action: HermesAction, policy: Policy): HermesError | undefined {
	const checks = schemasFor(action, policy).map(({ rule, validate }) => ({
		rule,
		faults: validate(action.data, 'data'),
	}));
	return validationError(
		checks.flatMap(({ faults }) => faults),
		{ rule: checks.find(({ faults }) => faults.length > 0)?.rule },
	);
}

export function readsOnly(action: HermesAction, { apiRoutes }: Policy): boolean {
	const route = routeOf(action);
	const schemas = [catalog.get(route)?.schema, apiRoutes?.get(route)?.schema];
	return isRead(action, schemas.filter(isObject));
}

function applyRules(action: HermesAction, policy: Policy): Clearance | HermesError {
	const { rules = [], context, facts, known } = policy;
	const names = namesOf(action, policy);
	const target = { route: routeOf(action), labels: names, isRead: readsOnly(action, policy) };
	const form = policy.useBuiltInCatalog
		? catalogFormOf(target.route, action.data)
		: { data: action.data };
	const { data, recipients }: Partial<PlainForm> = form instanceof HermesError ? {} : form;
	const ruling = rulingOn(rules, target, { data, recipients, context, facts, known });
	const [match] = ruling?.matches ?? [];
	if (ruling?.effect === 'block')
		return refusal('BLOCKED_ACTION', action, 'is blocked', match.rule.name, match.message);

	const listed = findPattern(policy.sensitive, names);
	// A schema's author may have had either spelling in mind.
	const marked = schemasFor(action, policy).find(
		(one) => one.isSensitive(action.data) || (data && one.isSensitive(data)),
	);
	const byDefault = listed ? `sensitiveActions: ${listed}` : marked?.rule;
	const [ruled, message] = ruling?.effect === 'ask' ? [match.rule.name, match.message] : [];
	const asked = action.requires_approval ? 'requires_approval' : undefined;
	const byAction = sensitivityOf(action, false) ?? asked;
	const clearance = (approvalRule: string | undefined): Clearance =>
		ruled
			? { approvalRule: ruled, message }
			: { approvalRule, ...(ruling && !approvalRule && { allowRule: match.rule.name }) };
	switch (policy.approvalMode) {
		case 'always_require_approval':
			return clearance('approvalMode: always_require_approval');
		case 'allow_safe_actions_only': {
			const rule = ruled ?? byDefault ?? byAction;
			return rule
				? refusal('UNSAFE_ACTION', action, 'is not a safe action', rule, message)
				: clearance(undefined);
		}
		case 'full_auto_mode':
			return clearance(asked);
		default:
			return clearance((ruling ? undefined : byDefault) ?? byAction);
	}
}

/** The node's checks after the envelope, in their order. */
export function evaluatePolicy(action: HermesAction, policy: Policy): Clearance | HermesError {
	return (
		checkLists(action, policy) ??
		policy.router.checkService(action) ??
		checkData(action, policy) ??
		checkNotRejected(action) ??
		applyRules(action, policy)
	);
}
