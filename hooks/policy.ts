import { foldName, TOOL_SERVICE } from '../core/action';
import type { ApiRoutes } from '../core/capabilities';
import { splitRoute } from '../core/catalog';
import { HermesError } from '../core/error';
import { isObject, type Json } from '../core/json';
import { MAX_REASON } from '../core/limits';
import { parseList } from '../core/patterns';
import type { Policy } from '../core/policy';
import { adapterRegistry, HermesActionRouter } from '../core/router';
import { faultIn, testOf, type Condition, type Operator } from '../core/rules/condition';
import { EFFECTS, type Effect } from '../core/rules/ruling';
import { invalidPolicy, unmatchedEntries } from '../core/rules/unmatched';
import { compileCustomSchemas, type CustomSchemas } from '../core/schema/custom';
import { checkNotFromModel } from './notFromModel';
import type { Item, Run } from './run';

/** `warnings` names the entries that match no known route. */
export type CheckedPolicy = Policy & { warnings: string[] };

type ConditionRow = {
	field?: string;
	operator: Operator;
	compareWith?: string;
	value?: Json;
	contextName?: string;
	factName?: string;
	per?: string;
};
type RuleRow = {
	route?: Json;
	conditions?: { condition?: ConditionRow[] };
	effect: Effect;
	message?: string;
};
type PanelRule = {
	name: string;
	route: string;
	conditions: Condition[];
	effect: Effect;
	message?: string;
};

/** A route that was picked from the list, or typed. */
export function routeIn(picked: unknown): string {
	return foldName(String((isObject(picked) ? picked.value : picked) ?? ''));
}

function fieldUnder(root: string, typed: unknown): string {
	const name = String(typed ?? '').trim();
	return !name || name.startsWith(root) ? name : root + name;
}

function ruleIn({ route, conditions, effect, message }: RuleRow, index: number): PanelRule {
	return {
		name: `rule ${index + 1}: ${routeIn(route)}`,
		route: routeIn(route),
		conditions: (conditions?.condition ?? []).map(
			({ field, operator, compareWith, value, contextName, factName, per }) => ({
				field: String(field ?? '').trim(),
				operator,
				...(operator === 'isKnown'
					? { per: String(per ?? '').trim() || undefined }
					: compareWith === 'context'
						? { value_of: fieldUnder('context.', contextName) }
						: compareWith === 'fact'
							? { value_of: fieldUnder('facts.', factName) }
							: { value }),
			}),
		),
		effect,
		message:
			String(message ?? '')
				.trim()
				.slice(0, MAX_REASON) || undefined,
	};
}

function readRules({ n8n, run }: Item): PanelRule[] | HermesError {
	const refusal = checkNotFromModel(n8n, run, run.node.parameters.rules, 'A rule');
	return refusal
		? invalidPolicy(refusal.message, 'rules')
		: rulesIn(n8n.getNodeParameter('rules', {}));
}

export function rulesIn(parameter: unknown): PanelRule[] | HermesError {
	const { rule: rows = [] } = parameter as { rule?: RuleRow[] };
	const rules = rows.map(ruleIn);
	for (const [index, { name, route, effect, conditions }] of rules.entries()) {
		const fault = !route
			? 'no Route is chosen'
			: EFFECTS.includes(effect)
				? conditions.map(faultIn).find(Boolean)
				: 'Then must be Allow, Ask a Person or Block';
		if (fault) return invalidPolicy(`In rule ${index + 1}, ${fault}.`, name);
	}
	return rules;
}

/** A service that the builder has named in a rule, in Schemas or as the node's route needs no other listing. */
function namedServices({ node }: Run, rules: PanelRule[], schemas: CustomSchemas): string[] {
	return [
		...rules.map(({ route }) => route),
		...schemas.map(({ pattern }) => pattern),
		routeIn(node.parameters.route),
	]
		.filter((route) => /^[^=*]+\./.test(route))
		.map((route) => splitRoute(route).target_service);
}

function assemble(
	{ options, run }: Item,
	rules: PanelRule[] | HermesError,
	extraServices: string[],
	apiRoutes: ApiRoutes | undefined,
): CheckedPolicy | HermesError {
	const schemas = compileCustomSchemas(options.schemas ?? '');
	if (schemas instanceof HermesError) return schemas;
	if (rules instanceof HermesError) return rules;
	const offered = [...(apiRoutes?.keys() ?? [])].map((route) => splitRoute(route).target_service);
	const unlisted = [...offered, ...namedServices(run, rules, schemas)].filter(
		(service) => !adapterRegistry.get(service),
	);
	const policy = {
		approvalMode: run.credential.approvalMode,
		allowed: parseList(options.allowedActions ?? ''),
		blocked: parseList(options.blockedActions ?? ''),
		sensitive: parseList(options.sensitiveActions ?? ''),
		schemas,
		useBuiltInCatalog: options.useBuiltInCatalog !== false,
		router: new HermesActionRouter(adapterRegistry, [...new Set([...extraServices, ...unlisted])]),
		extraServices,
		apiRoutes,
		rules: rules.map((rule) => ({ ...rule, route: [rule.route], test: testOf(rule.conditions) })),
	};
	const warnings = unmatchedEntries(policy);
	return warnings instanceof HermesError ? warnings : { ...policy, warnings };
}

/** Each run's latest policy, which the next item most likely shares. */
const latest = new WeakMap<Run, { settings: string; policy: CheckedPolicy | HermesError }>();

/** The node's settings as one policy. `ownService` is accepted without being listed. */
export function readPolicy(
	item: Item,
	apiRoutes: ApiRoutes | undefined,
	ownService = '',
): CheckedPolicy | HermesError {
	const { run, options: o } = item;
	const rules = readRules(item);
	const extra = run.isHumanReview ? TOOL_SERVICE : `${o.extraServices ?? ''},${ownService}`;
	const lists = [o.allowedActions, o.blockedActions, o.sensitiveActions, extra];
	const settings = JSON.stringify([lists, o.schemas, o.useBuiltInCatalog, rules, !apiRoutes]);
	const known = latest.get(run);
	if (known?.settings === settings) return known.policy;
	const policy = assemble(item, rules, parseList(extra), apiRoutes);
	latest.set(run, { settings, policy });
	return policy;
}
