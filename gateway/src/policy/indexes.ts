// Which fields of which routes the gateway keeps track of, for repeats and for known values.
import type { KnownField } from '../../../core/rules/subject';
import { covers } from './proposal';
import type { RepeatRule } from './repeats';
import type { GatewayPolicy } from './schema';

/**
 * The keys of a `kept` index outlive their records. A `known` one has a field and its `per`, or no
 * fields for the accounts and recipients of any action.
 */
export type Indexed = { kind: 'repeats' | 'kept' | 'known'; route: string; fields: string[] };

/** New actions are entered as they come. Older ones are read in, the newest first, as far as `read_back_to`. */
export type FieldIndex = Indexed & { added_at: number; read_back_to: number };

export type WithIndexes = { indexes: Map<string, FieldIndex> };

type WithPolicy = { policy: GatewayPolicy; retention: number };

export const indexId = ({ kind, route, fields }: Indexed): string =>
	JSON.stringify([kind, route, fields]);

export function indexForRepeats(
	{ retention }: WithPolicy,
	{ same: fields, within }: Pick<RepeatRule, 'same' | 'within'>,
	route: string,
): Indexed {
	if (within > retention) return { kind: 'kept', route, fields };
	return { kind: 'repeats', route: fields.length > 0 ? route : '*', fields };
}

export function indexForKnown({ field, per }: KnownField, route: string): Indexed {
	return { kind: 'known', route, fields: per ? [field, per] : [field] };
}

/** Those that the rules and limits on the route need. Without a route, on any. */
export function knownIndexesFor({ rules, limits }: GatewayPolicy, route?: string): Indexed[] {
	const indexes: Indexed[] = [];
	for (const entries of [rules, limits])
		for (const { known, route: patterns } of entries)
			for (const one of known)
				for (const pattern of patterns)
					if (!route || covers([pattern], route)) indexes.push(indexForKnown(one, pattern));
	return indexes;
}

export function indexesOfPolicy(config: WithPolicy): Indexed[] {
	const { repeats } = config.policy;
	return [
		{ kind: 'known', route: '*', fields: [] },
		...repeats.flatMap((rule) => rule.route.map((route) => indexForRepeats(config, rule, route))),
		...knownIndexesFor(config.policy),
	];
}

export function indexesOn({ indexes }: WithIndexes, route: string): FieldIndex[] {
	return [...indexes.values()].filter((index) => covers([index.route], route));
}
