import { setImmediate } from 'node:timers/promises';
import { routeOf } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { MAX_BYTES } from '../../../../core/limits';
import { isExact } from '../../../../core/patterns';
import { now } from '../../platform/clock';
import { asRefusal } from '../../platform/database/database';
import { covers } from '../../policy/applies';
import { judge, type Situation } from '../../policy/judge';
import { chargesFor, lackOfRoom, type Usage } from '../../policy/limits';
import { ruleSchema, type Effect, type GatewayPolicy } from '../../policy/schema';
import { allActivity, latestDecided, type Activity } from '../../records/activity/read';
import { catchUp } from '../activity/activity';
import type { Gateway } from '../gateway';
import { handlerFor } from '../actions/routeRegistry';
// What the last 30 days say about a change to the policy.

const MONTH_MS = 30 * 86_400_000;
const MOST_REPLAYED = 20_000;
const MOST_EXAMPLES = 10;
/** Fewer approvals than this say too little. */
export const LEAST_FOR_SUGGESTION = 20;

type Past = { seq: number; situation: Situation };

function pastOf({ seq, requester, environment, at, requested }: Activity): Past[] {
	if (!requested) return [];
	return [
		{
			seq,
			situation: {
				caller: { name: requester, role: 'agent', environment },
				action: requested,
				facts: requested.facts ?? {},
				now: new Date(at),
			},
		},
	];
}

/** Gives a function that judges actions in their order, counting limits as if all that was not blocked had run. */
function judgeUnder(gateway: Gateway, policy: GatewayPolicy): (past: Past) => Promise<Effect> {
	const rulebook = { handlers: gateway.handlers, config: { policy } };
	const reader = { all: gateway.db.all, remembered: new Map<string, unknown>() };
	const accounts = new Map<
		string,
		{ used: Usage; entries: Array<{ at: number; amount: number }> }
	>();

	function limitsOn(situation: Situation): Effect {
		const at = situation.now.getTime();
		const charged = chargesFor(rulebook, situation).map((charge) => {
			const account = accounts.get(charge.account) ?? { used: { count: 0, total: 0 }, entries: [] };
			accounts.set(charge.account, account);
			for (; account.entries[0]?.at <= at - charge.limit.per; account.used.count--)
				account.used.total -= account.entries.shift()?.amount ?? 0;
			return { charge, ...account };
		});
		const exceeded = charged.filter(({ charge, used }) => lackOfRoom(charge, used));
		if (exceeded.some(({ charge }) => charge.limit.when_exceeded === 'block')) return 'block';
		for (const {
			charge: { amount },
			used,
			entries,
		} of charged) {
			entries.push({ at, amount });
			Object.assign(used, { count: used.count + 1, total: used.total + amount });
		}
		return exceeded.length > 0 ? 'approve' : 'allow';
	}

	return async ({ situation }) => {
		const { effect } = judge(
			rulebook,
			situation,
			await handlerFor(reader, gateway, situation.caller, routeOf(situation.action)),
		);
		if (effect === 'block') return effect;
		const limited = await Promise.resolve(situation).then(limitsOn).catch(asRefusal);
		return limited instanceof HermesError ? 'block' : limited === 'allow' ? effect : limited;
	};
}

type Replay = {
	judged: number;
	purged: number;
	/** There were more, and only the latest were judged. */
	isCut: boolean;
	changes: Array<{ was: Effect; now: Effect; count: number; examples: Past[] }>;
};

/** Judges the last 30 days' actions on the routes under today's policy and under another. */
export async function replayMonth(
	gateway: Gateway,
	candidate: GatewayPolicy,
	routes: string[],
): Promise<Replay> {
	await catchUp(gateway);
	const route = routes.length === 1 && isExact(routes[0]) ? routes[0] : undefined;
	const replay: Replay = { judged: 0, purged: 0, isCut: false, changes: [] };
	const past: Past[] = [];
	let [read, bytes] = [0, 0];
	for await (const rows of allActivity(gateway.db, { from: now() - MONTH_MS, route })) {
		const covered = rows.filter((row) => covers(routes, row.route));
		past.push(...covered.flatMap(pastOf));
		replay.purged += covered.filter(({ requested }) => !requested).length;
		bytes += JSON.stringify(covered).length;
		if ((replay.isCut = (read += rows.length) >= MOST_REPLAYED || bytes > 32 * MAX_BYTES)) break;
	}
	const [before, after] = [
		judgeUnder(gateway, gateway.config.policy),
		judgeUnder(gateway, candidate),
	];
	for (const one of past.reverse()) {
		if (++replay.judged % 200 === 0) await setImmediate();
		const [was, is] = [await before(one), await after(one)];
		if (was === is) continue;
		const change =
			replay.changes.find((known) => known.was === was && known.now === is) ??
			replay.changes[replay.changes.push({ was, now: is, count: 0, examples: [] }) - 1];
		Object.assign(change, {
			count: change.count + 1,
			examples: [one, ...change.examples].slice(0, MOST_EXAMPLES),
		});
	}
	return replay;
}

type Suggestion = {
	route: string;
	count: number;
	field?: string;
	most?: number;
	when?: string;
};

const wasSound = ({ status, is_edited }: Activity): boolean => status !== 'rejected' && !is_edited;

/** All of the route, or all up to the highest amount below any that a person rejected or edited. */
function candidateFor(
	route: string,
	decided: Activity[],
): (Suggestion & { covered: Activity[] }) | undefined {
	const [field] = Object.keys(decided[0].requested?.data ?? {}).filter((name) =>
		/^\w*(amount|total|price|sum)\w*$/i.test(name),
	);
	if (!field)
		return decided.every(wasSound) ? { route, count: decided.length, covered: decided } : undefined;
	const amountOf = ({ requested }: Activity): number =>
		typeof requested?.data[field] === 'number' ? requested.data[field] : NaN;
	const firstDoubt = Math.min(
		...decided
			.filter((row) => !wasSound(row))
			.map(amountOf)
			.filter((amount) => amount > 0),
	);
	const covered = decided.filter((row) => amountOf(row) > 0 && amountOf(row) < firstDoubt);
	const most = Math.max(...covered.map(amountOf));
	return {
		route,
		count: covered.length,
		field,
		most,
		when: `data.${field} > 0 && data.${field} <= ${most}`,
		covered,
	};
}

/** Only where an allow rule would really have spared a person every one of them. */
export async function suggestRules(gateway: Gateway): Promise<Suggestion[]> {
	const { policy } = gateway.config;
	const decided = (await latestDecided(gateway.db, now() - MONTH_MS, 2000)).filter(
		({ requested, environment }) => requested && environment === 'production',
	);
	const suggestions = [];
	for (const route of new Set(decided.map((row) => row.route))) {
		const { covered = [], ...suggestion } =
			candidateFor(
				route,
				decided.filter((row) => row.route === route),
			) ?? {};
		const rule = ruleSchema.safeParse({
			name: 'suggested',
			route,
			when: (suggestion as Suggestion).when,
			effect: 'allow',
		}).data;
		if (covered.length < LEAST_FOR_SUGGESTION || !rule) continue;
		const without = { ...policy, limits: [] };
		const before = judgeUnder(gateway, without);
		const after = judgeUnder(gateway, {
			...without,
			rules: [...policy.rules, { ...rule, consoleId: 'suggested' }],
		});
		const spared = await Promise.all(
			covered
				.flatMap(pastOf)
				.map(async (past) => (await before(past)) === 'approve' && (await after(past)) === 'allow'),
		);
		if (spared.every(Boolean)) suggestions.push(suggestion as Suggestion);
	}
	return suggestions;
}
