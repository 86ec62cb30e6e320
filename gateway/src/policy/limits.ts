import { HermesError, ruleError } from '../../../core/error';
import { sha256 } from '../../../core/json';
import { foldText, numberIn } from '../../../core/rules/values';
import { covers, type Proposal } from './proposal';
import { plainData, proposalOf, type Hold, type Rulebook, type Situation } from './judge';
import type { Limit } from './schema';

/** What an action would use of a limit. `account` is the name under which its use is kept. */
export type Charge = { limit: Limit; account: string; amount: number };
/** What a limit's current period holds, and if that leaves no room, in how many seconds some is freed. */
export type Usage = { count: number; total: number; retryAfter?: number };
export type Room = Charge & { used: Usage };

/** So that ten payments of 0.1 fit a limit of 1. */
const ROUNDING = 1e-7;

function uncountable({ name }: Limit, missing: 'sum' | 'by', why: string): HermesError {
	return new HermesError(
		'LIMIT_EXCEEDED',
		`The limit "${name}" cannot count this action, because ${why}.`,
		{ rule: name, missing },
	);
}

/** The name under which a limit's use is kept. Each environment has its own. */
export function accountOf(
	{ name, consoleId, account = consoleId }: Limit,
	environment = 'production',
): string {
	const own = account ? `console:${account}` : name;
	return environment === 'production' ? own : `${own}:${environment}`;
}

/** Keeps a phone number's plus and a Greek word's final ς, or stored accounts would no longer be found. */
function spellingOf(text: string): string {
	const folded = foldText(text).toUpperCase().toLowerCase();
	return /^\+\d{7,}$/.test(folded) ? folded : String(numberIn(folded) ?? folded);
}

/** 7 and "7.0", or Ana and ana, share an account, so that another spelling gives no fresh room. */
function accountFor(
	limit: Limit,
	account: string,
	variables: Record<string, unknown>,
): string | undefined {
	if (!limit.by) return account;
	const value = limit.by.evaluate(variables);
	const isPlain = ['string', 'number', 'boolean'].includes(typeof value);
	const folded = isPlain ? spellingOf(String(value)) : '';
	return folded ? `${account}:${sha256(folded).slice(0, 32)}` : undefined;
}

function variablesOf(proposal: Proposal): Proposal['variables'] {
	return { ...proposal.variables, data: plainData(proposal) };
}

/** The value by which the limit keeps this action's use, such as its customer. */
export function valueKeptBy({ by }: Limit, situation: Situation): unknown {
	return by?.evaluate(variablesOf(proposalOf(situation)));
}

/** Gives an error if a limit applies to the action and cannot count it. */
export function chargesFor(
	{ config: { policy } }: Rulebook,
	situation: Situation,
): Charge[] | HermesError {
	const charges: Charge[] = [];
	if (policy.limits.length === 0) return charges;
	const proposal = proposalOf(situation);
	const variables = variablesOf(proposal);
	for (const limit of policy.limits) {
		if (!covers(limit.route, variables.route) || limit.test(proposal, true) === false) continue;
		const value = limit.sum ? numberIn(limit.sum.of.evaluate(variables)) : 0;
		if (value === undefined)
			return uncountable(limit, 'sum', 'its amount is missing or is not a number');
		const own = accountOf(limit, variables.environment);
		const account = accountFor(limit, own, variables);
		if (!account) return uncountable(limit, 'by', 'the value that it is kept by is missing');
		charges.push({ limit, account, amount: Math.max(0, value) });
	}
	return charges;
}

/** Why the charge does not fit, if it does not. */
export function lackOfRoom({ limit, amount, used }: Room): HermesError | undefined {
	const { name, message, count = Infinity, sum } = limit;
	const why =
		used.count >= count
			? `allows ${count} in its period, and they are used up`
			: sum &&
				used.total + amount > sum.max + ROUNDING &&
				`allows a total of ${sum.max} in its period, and this would pass it`;
	const details = { rule: name, retry_after: used.retryAfter };
	return why
		? ruleError('LIMIT_EXCEEDED', `The limit "${name}" ${why}.`, details, message)
		: undefined;
}

/** The refusal of a limit that blocks, or else what the limits that ask a person have to say. */
export function limitsExceeded(room: Room[]): HermesError | Hold[] {
	const holds: Hold[] = [];
	for (const one of room) {
		const { name, message, when_exceeded } = one.limit;
		const error = lackOfRoom(one);
		if (error && when_exceeded === 'block') return error;
		if (error) holds.push({ rule: name, message: message ?? error.message });
	}
	return holds;
}
