// What a rule can name: from the routes' schemas, the lookups, and what has been seen in Activity.
import { HermesError } from '../../../../core/error';
import { fieldsOf, isObject, type Json } from '../../../../core/json';
import { isExact } from '../../../../core/patterns';
import { foldText } from '../../../../core/rules/values';
import { covers } from '../../policy/proposal';
import { lookupsFor } from '../../policy/facts';
import { contentOf } from '../../policy/content';
import { latestToolRoutes, pageOfActivity, type Activity } from '../../records/activity/read';
import { liveClaims } from '../../records/subscriptions';
import { knownRoutes, offeredRoutes } from '../actions/routeRegistry';
import { catchUp } from '../activity/activity';
import type { Gateway } from '../gateway';

const DEEPEST = 4;
/** An agent can make up names without end. */
const MOST_SEEN = 300;

function pathsIn(value: Json | undefined, start = '', depth = 0): string[] {
	if (depth === DEEPEST) return [];
	if (Array.isArray(value))
		return value.slice(0, 5).flatMap((one) => pathsIn(one, start, depth + 1));
	return Object.entries(fieldsOf(value))
		.slice(0, MOST_SEEN)
		.filter(([name]) => /^[^.[\]]{1,60}$/.test(name))
		.flatMap(([name, inner]) => [start + name, ...pathsIn(inner, `${start}${name}.`, depth + 1)]);
}

function pathsInSchema(schema: Json | undefined, start = ''): string[] {
	if (!isObject(schema)) return [];
	const { properties, required, items, allOf, anyOf, oneOf } = schema;
	return [
		...Object.entries(fieldsOf(properties)).flatMap(([name, inner]) => [
			start + name,
			...pathsInSchema(inner, `${start}${name}.`),
		]),
		...(Array.isArray(required) ? required.map((name) => `${start}${name}`) : []),
		...[items, allOf, anyOf, oneOf].flat().flatMap((inner) => pathsInSchema(inner, start)),
	];
}

/** The latest actions on the routes, less those that were refused as faulty. */
async function seenOn({ db }: Gateway, patterns: string[]): Promise<Activity[]> {
	const filters = patterns.slice(0, 10).map((route) => (isExact(route) ? route : undefined));
	const pages = await Promise.all(
		[...new Set(filters)].map((route) => pageOfActivity(db, { route }, route ? 50 : 200)),
	);
	return pages
		.flatMap(({ data }) => data)
		.filter(({ route, status }) => status !== 'failed' && covers(patterns, route));
}

/** The routes that something performs, and those that are only reviewed. */
export async function routesForRules(gateway: Gateway): Promise<string[]> {
	await catchUp(gateway);
	const seen = (await seenOn(gateway, ['*'])).filter(({ status }) => status !== 'blocked');
	return [
		...new Set([
			...(await knownRoutes(gateway)),
			...seen.map(({ route }) => route),
			...(await latestToolRoutes(gateway.db)),
		]),
	].sort();
}

export async function knownFields(gateway: Gateway, patterns: string[]): Promise<string[]> {
	await catchUp(gateway);
	const anyone = { name: '', role: 'agent', environment: null } as const;
	const offered = offeredRoutes(gateway, await liveClaims(gateway.db), anyone);
	const routes = [...new Set([...(await knownRoutes(gateway)), ...patterns.filter(isExact)])];
	const declared = routes
		.filter((route) => covers(patterns, route))
		.flatMap((route) => [
			...(offered.get(route)?.specs ?? []).flatMap(({ schema }) => pathsInSchema(schema)),
			...lookupsFor(gateway.config.policy, route).map(({ name }) => `facts.${name}`),
		]);
	const seen = (await seenOn(gateway, patterns)).flatMap(({ requested }) => {
		if (!requested) return [];
		const form = contentOf(gateway, requested).form;
		return [
			...pathsIn(requested.context, 'context.'),
			...pathsIn(requested.facts, 'facts.'),
			...pathsIn(form instanceof HermesError ? {} : form.data),
		];
	});
	// An agent that once wrote Amount does not make that a field beside the schema's amount.
	const folded = new Set(declared.map(foldText));
	const more = [...new Set(seen)].filter((name) => !folded.has(foldText(name)));
	return [...new Set([...declared, ...more.slice(0, MOST_SEEN)])].sort();
}
