import type { HermesAction } from '../../../core/action';
import type { JsonObject } from '../../../core/json';
import { covers, type Proposal } from './proposal';
import { unboxed } from './cel';
import { Doubt } from './celFields';
import type { GatewayPolicy, Limit, Lookup } from './schema';

/**
 * By the name of the lookup. A record that does not exist is left out. One that could not be asked
 * for, because the lookup's `data` could not be worked out, is null.
 */
export type Facts = JsonObject;

/** An action as the audit log keeps it, so that it can be judged again with no lookup. */
export function withFacts(action: HermesAction, facts: Facts): HermesAction & { facts?: Facts } {
	return Object.keys(facts).length > 0 ? { ...action, facts } : action;
}

export function lookupsFor({ lookups }: GatewayPolicy, route: string): Lookup[] {
	return lookups.filter((lookup) => covers(lookup.for, route));
}

function unasked(name: string): never {
	throw new Doubt(`facts.${name} cannot be read`);
}

/** Nobody knows whether a record that was not asked for exists, so even `has()` must not tell. */
export function forConditions(facts: Facts): JsonObject {
	const seen = { ...facts };
	for (const name in facts)
		if (facts[name] === null) Object.defineProperty(seen, name, { get: () => unasked(name) });
	return seen;
}

/** Gives nothing if one of the values cannot be worked out. */
export function lookupData({ data }: Lookup, proposal: Proposal): JsonObject | undefined {
	const entries = Object.entries(data).map(([name, { evaluate }]) => [
		name,
		evaluate(proposal.variables),
	]);
	if (entries.some(([, value]) => value instanceof Doubt || value === null)) return undefined;
	return JSON.parse(
		JSON.stringify(Object.fromEntries(entries), (_, value) => unboxed(value)),
	) as JsonObject;
}

export function factsReadBy({ facts, by, sum }: Limit): string[] {
	return [facts, by?.facts ?? [], sum?.of.facts ?? []].flat();
}

/** One sentence for each fact that is used on a route for which no lookup gives it. */
export function missingFacts(policy: GatewayPolicy, knownRoutes: string[]): string[] {
	const users = [
		...policy.rules,
		...policy.limits.map((limit) => ({ ...limit, facts: factsReadBy(limit) })),
		...policy.lookups.map(({ name, for: route, needs }) => ({ name, route, facts: needs })),
	];
	const routesOf = (pattern: string): string[] => {
		const known = knownRoutes.filter((route) => covers([pattern], route));
		return known.length > 0 ? known : [pattern];
	};
	return users.flatMap(({ name, route, facts }) =>
		[...new Set(facts)].flatMap((fact) => {
			const without = route
				.flatMap(routesOf)
				.filter((each) => !lookupsFor(policy, each).some((lookup) => lookup.name === fact));
			return without.length > 0
				? `"${name}" uses facts.${fact}, which no lookup gives for ${without.join(', ')}.`
				: [];
		}),
	);
}
