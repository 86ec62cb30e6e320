import envelope from '../../schemas/action.json';
import { foldName, routeOf, type HermesAction } from '../action';
import { catalog, splitRoute } from '../catalog';
import { HermesError } from '../error';
import { fieldsOf, type JsonObject } from '../json';
import { findPattern } from '../patterns';
import { schemasFor, type Policy } from '../policy';
import { nearest } from '../text';

export function invalidPolicy(message: string, rule: string): HermesError {
	return new HermesError('INVALID_POLICY', message, { rule });
}

type Entry = { where: string; rule: string; pattern: string };

function entriesOf({ allowed, blocked, sensitive, schemas, rules = [] }: Policy): Entry[] {
	const listed = (where: string, rule: string, patterns: string[]): Entry[] =>
		patterns.map((pattern) => ({ where, rule: `${rule}: ${pattern}`, pattern }));
	return [
		...rules.map(({ name, route }, index) => ({
			where: `Rule ${index + 1}`,
			rule: name,
			pattern: route[0],
		})),
		...listed('Allowed Actions', 'allowedActions', allowed),
		...listed('Blocked Actions', 'blockedActions', blocked),
		...listed('Sensitive Actions', 'sensitiveActions', sensitive),
		...listed(
			'Schemas',
			'schemas',
			schemas.map(({ pattern }) => pattern),
		),
	];
}

const serviceOf = (route: string): string => splitRoute(route).target_service;

/**
 * Finds the entries that can match no known route. One that is a slip of the pen would leave its
 * route unguarded, and is an error. Any other gives a warning: it may be a label that an agent
 * makes up, or the route of a workflow that is not published just now.
 */
export function unmatchedEntries(policy: Policy): string[] | HermesError {
	const known = [...catalog, ...(policy.apiRoutes ?? [])];
	const routes = known.map(([route]) => route);
	const names = [...routes, ...known.map(([, { label }]) => label)];
	const described = new Set(routes.map(serviceOf));
	const services = new Set([...described, ...policy.router.services()]);
	const warnings: string[] = [];
	for (const { where, rule, pattern } of entriesOf(policy)) {
		if (findPattern([pattern], names)) continue;
		const service = pattern.includes('.') ? serviceOf(pattern) : '';
		const hasUnknownRoutes = services.has(service) && !described.has(service);
		if (hasUnknownRoutes && policy.extraServices?.includes(service)) continue;
		const meant = services.has(pattern)
			? `${pattern}.*`
			: nearest(pattern, [...names, ...[...described].map((name) => `${name}.*`)]);
		const finding = `${where} has "${pattern}", which matches no known route.`;
		if (meant) return invalidPolicy(`${finding} Did you mean "${meant}"?`, rule);
		// With no list of routes to go by, a rule is how the builder names one.
		if (!hasUnknownRoutes || policy.apiRoutes?.size) warnings.push(finding);
	}
	return warnings;
}

/** A route's own data may have a field named `data`, as a JSON:API has. */
function describesEnvelope({ properties, required }: JsonObject, data: JsonObject): boolean {
	const fields = [...Object.keys(fieldsOf(properties)), ...[required ?? []].flat().map(String)];
	const isOfEnvelope = (field: string): boolean => Object.hasOwn(envelope.properties, field);
	if (!fields.every(isOfEnvelope)) return false;
	return fields.includes('target_service') || (fields.includes('data') && data.data === undefined);
}

/**
 * Finds a rule or schema that was meant for this action and would check nothing. Where no API lists
 * the routes, only the action that arrives can show that.
 */
export function checkSlips(action: HermesAction, policy: Policy): HermesError | undefined {
	const route = routeOf(action);
	const names = [route, foldName(action.action)];
	const misplaced = schemasFor(action, policy).find(({ schema }) =>
		describesEnvelope(schema, action.data),
	);
	if (misplaced) {
		const message = `The schema for ${route} describes the whole action. Give only the part for what is inside "data".`;
		return invalidPolicy(message, misplaced.rule);
	}
	const hasSchema = (name: string): boolean =>
		policy.schemas.some(({ pattern }) => pattern === name);
	const rulesAndSchemas = entriesOf({ ...policy, allowed: [], blocked: [], sensitive: [] });
	for (const { where, rule, pattern } of rulesAndSchemas) {
		const meant =
			!findPattern([pattern], names) && nearest(pattern, [route, `${serviceOf(route)}.*`], 1);
		if (!meant || (hasSchema(pattern) && hasSchema(route))) continue;
		if (findPattern([pattern], [...catalog.keys(), ...(policy.apiRoutes?.keys() ?? [])])) continue;
		const message = `${where} has "${pattern}", but the action is for ${route}. Did you mean "${meant}"? If both routes exist, give each an entry in Schemas.`;
		return invalidPolicy(message, rule);
	}
	return undefined;
}
