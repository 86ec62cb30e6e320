import { foldName } from '../../../core/action';
import { HermesError, ruleError } from '../../../core/error';
import { sha256 } from '../../../core/json';
import { applies } from './applies';
import { plainData, proposalOf, type Rulebook, type Situation } from './judge';
import type { GatewayPolicy, Limit } from './schema';

/** What an action would use of a limit. `account` is the name under which its use is kept. */
export type Charge = { limit: Limit; account: string; amount: number };
/** What a limit's current period holds. */
export type Usage = { count: number; total: number };

/** So that ten payments of 0.1 fit a limit of 1. */
const ROUNDING = 1e-7;

function exceeded({ name, message }: Limit, why: string): HermesError {
	return ruleError('LIMIT_EXCEEDED', `The limit "${name}" ${why}.`, { rule: name }, message);
}

function uncountable({ name }: Limit, missing: 'sum' | 'by', why: string): HermesError {
	return new HermesError(
		'LIMIT_EXCEEDED',
		`The limit "${name}" cannot count this action, because ${why}.`,
		{ rule: name, missing },
	);
}

export function isKeptApart(policy: GatewayPolicy, limit: Limit): boolean {
	return policy.limits_by_environment || limit.consoleId !== undefined;
}

/** Production's is the plain name, so that what it has used still counts once the others are kept apart. */
export function accountOf({ name, consoleId }: Limit, environment = 'production'): string {
	const own = consoleId ? `console:${consoleId}` : name;
	return environment === 'production' ? own : `${own}:${environment}`;
}

/** 7 and "7", or Ana and ana, share an account, so that another spelling gives no fresh room. */
function accountFor(limit: Limit, account: string, variables: Record<string, unknown>): string {
	if (!limit.by) return account;
	const value = limit.by.evaluate(variables);
	const isPlain = ['string', 'number', 'boolean'].includes(typeof value);
	const folded = isPlain ? foldName(String(value).normalize('NFKC')) : '';
	if (folded === '') throw uncountable(limit, 'by', 'the value that it is kept by is missing');
	return `${account}:${sha256(folded).slice(0, 32)}`;
}

/** Throws if a limit applies to the action and cannot count it. */
export function chargesFor(rulebook: Rulebook, situation: Situation): Charge[] {
	const { limits } = rulebook.config.policy;
	if (limits.length === 0) return [];
	const proposal = proposalOf(rulebook, situation);
	const variables = { ...proposal.variables, data: plainData(proposal) };
	return limits
		.filter((limit) => applies(limit, proposal, true))
		.map((limit) => {
			const value = limit.sum ? limit.sum.of.evaluate(variables) : 0;
			if (typeof value !== 'number' || Number.isNaN(value))
				throw uncountable(limit, 'sum', 'its amount is missing or is not a number');
			const account = accountOf(
				limit,
				isKeptApart(rulebook.config.policy, limit) ? variables.environment : undefined,
			);
			return { limit, account: accountFor(limit, account, variables), amount: Math.max(0, value) };
		});
}

/** Why the charge does not fit, if it does not. */
export function lackOfRoom({ limit, amount }: Charge, used: Usage): HermesError | undefined {
	const { count = Infinity, sum } = limit;
	if (used.count >= count)
		return exceeded(limit, `allows ${count} in its period, and they are used up`);
	if (sum && used.total + amount > sum.max + ROUNDING)
		return exceeded(limit, `allows a total of ${sum.max} in its period, and this would pass it`);
	return undefined;
}
