import type { HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { applies } from './applies';
import type { Caller } from './caller';
import { plainData, proposalOf, type Rulebook } from './judge';
import type { Limit } from './schema';

/** What an action would use of a limit. */
export type Charge = { limit: Limit; amount: number };
/** What a limit's current period holds. `oldest` is when its first entry was made. */
export type Usage = { count: number; total: number | null; oldest: number | null };

/** So that ten payments of 0.1 fit a limit of 1. */
const ROUNDING = 1e-7;

function exceeded({ name }: Limit, why: string, retry_after?: number): HermesError {
	return new HermesError('LIMIT_EXCEEDED', `The limit "${name}" ${why}.`, {
		rule: name,
		retry_after,
	});
}

/** Throws if a limit applies to the action and cannot count it. */
export function chargesFor(rulebook: Rulebook, caller: Caller, action: HermesAction): Charge[] {
	const { limits } = rulebook.config.policy;
	if (limits.length === 0) return [];
	const proposal = proposalOf(rulebook, caller, action);
	return limits
		.filter((limit) => applies(limit, proposal, true))
		.map((limit) => {
			const value = limit.sum
				? limit.sum.of.evaluate({ ...proposal.variables, data: plainData(proposal) })
				: 0;
			if (typeof value === 'number' && !Number.isNaN(value))
				return { limit, amount: Math.max(0, value) };
			throw exceeded(
				limit,
				'cannot count this action, because its amount is missing or is not a number',
			);
		});
}

/** Throws if the charge does not fit into the period that began at `since`. */
export function checkRoom({ limit, amount }: Charge, used: Usage, since: number): void {
	const { count = Infinity, sum } = limit;
	const wait = used.oldest === null ? undefined : Math.ceil((used.oldest - since) / 1000);
	if (used.count >= count)
		throw exceeded(limit, `allows ${count} in its period, and they are used up`, wait);
	if (sum && (used.total ?? 0) + amount > sum.max + ROUNDING)
		throw exceeded(
			limit,
			`allows a total of ${sum.max} in its period, and this would pass it`,
			wait,
		);
}
