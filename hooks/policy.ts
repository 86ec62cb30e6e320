import type { IExecuteSingleFunctions } from 'n8n-workflow';
import { foldName } from '../core/action';
import type { ApiRoutes } from '../core/capabilities';
import { splitRoute } from '../core/catalog';
import { HermesError } from '../core/error';
import { isObject, type Json } from '../core/json';
import { MAX_REASON } from '../core/limits';
import { parseList } from '../core/patterns';
import type { Policy } from '../core/policy';
import { adapterRegistry, HermesActionRouter } from '../core/router';
import type { Operator } from '../core/rules/condition';
import { checkRules, invalidPolicy, type PanelRule } from '../core/rules/ruling';
import { unmatchedEntries } from '../core/rules/unmatched';
import { compileCustomSchemas } from '../core/schema/custom';
import { checkNotFromModel } from './notFromModel';
import type { Plan } from './plan';
import type { Run } from './run';

export type CheckedPolicy = Policy & { warnings: string[] };

type ConditionRow = {
	field?: string;
	operator: Operator;
	compareWith?: string;
	value?: Json;
	contextName?: string;
};
type RuleRow = {
	route?: Json;
	conditions?: { condition?: ConditionRow[] };
	effect: PanelRule['effect'];
	message?: string;
};

/** A route that was picked from the list, or typed. */
export function routeIn(picked: unknown): string {
	return foldName(String((isObject(picked) ? picked.value : picked) ?? ''));
}

function ruleIn({ route, conditions, effect, message }: RuleRow, index: number): PanelRule {
	return {
		name: `rule ${index + 1}: ${routeIn(route)}`,
		route: routeIn(route),
		conditions: (conditions?.condition ?? []).map(
			({ field, operator, compareWith, value, contextName }) => ({
				field: String(field ?? '').trim(),
				operator,
				...(compareWith === 'context'
					? { contextName: String(contextName ?? '').trim() }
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

export function readRules(context: IExecuteSingleFunctions, run: Run): PanelRule[] | HermesError {
	const refusal = checkNotFromModel(context, run, run.node.parameters.rules, 'A rule');
	if (refusal) return invalidPolicy(refusal.message, 'rules');
	const { rule: rows = [] } = context.getNodeParameter('rules', {}) as { rule?: RuleRow[] };
	const rules = rows.map(ruleIn);
	return checkRules(rules) ?? rules;
}

/** A service that the builder has named in a rule or as the node's route needs no other listing. */
function namedServices({ run, rules }: Plan): string[] {
	const picked = routeIn(run.node.parameters.route);
	return [...(rules as PanelRule[]).map(({ route }) => route), picked]
		.filter((route) => /^[^=*]+\./.test(route))
		.map((route) => splitRoute(route).target_service);
}

function assemble(plan: Plan, apiRoutes: ApiRoutes | undefined): CheckedPolicy | HermesError {
	const { options, run, rules } = plan;
	const schemas = compileCustomSchemas(options.schemas ?? '');
	if (schemas instanceof HermesError) return schemas;
	if (rules instanceof HermesError) return rules;
	const extraServices = parseList(options.extraServices ?? '');
	const offered = [...(apiRoutes?.keys() ?? [])].map((route) => splitRoute(route).target_service);
	const more = run.isVersion1 ? [] : [...offered, ...namedServices(plan)];
	const unlisted = more.filter((service) => !adapterRegistry.get(service));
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
		rules,
	};
	const warnings = run.isVersion1 ? [] : unmatchedEntries(policy);
	return warnings instanceof HermesError ? warnings : { ...policy, warnings };
}

/** The node's settings as one policy. Version 2 needs the API's routes first, unless it has no API. */
export function policyOf(plan: Plan, apiRoutes?: ApiRoutes): Policy | HermesError {
	const { run, options: o } = plan;
	const lists = [o.allowedActions, o.blockedActions, o.sensitiveActions, o.extraServices];
	const settings = JSON.stringify([lists, o.schemas, o.useBuiltInCatalog, plan.rules, !apiRoutes]);
	if (run.policy?.settings !== settings)
		run.policy = { settings, checked: assemble(plan, apiRoutes) };
	const { checked } = run.policy;
	if (checked instanceof HermesError) return checked;
	plan.warnings = checked.warnings;
	return { ...checked, context: plan.context };
}
