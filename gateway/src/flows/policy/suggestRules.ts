import { now } from '../../platform/clock';
import { ruleSchema } from '../../policy/schema';
import { latestDecided, type Activity } from '../../records/activity/read';
import { liveClaims } from '../../records/subscriptions';
import type { Gateway } from '../gateway';
import { MONTH_MS, withPolicy } from './replayPolicy';
import { isKept, replayer } from './simulate';

/** Fewer approvals than this say too little. */
export const LEAST_FOR_SUGGESTION = 20;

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
		const rules = [...policy.rules, { ...rule, consoleId: 'suggested' }];
		const claims = await liveClaims(gateway.db);
		const before = replayer(withPolicy(gateway, without), claims);
		const after = replayer(withPolicy(gateway, { ...without, rules }), claims);
		const spared = await Promise.all(
			covered
				.filter(isKept)
				.map(
					async (past) =>
						(await before(past)).effect === 'approve' && (await after(past)).effect === 'allow',
				),
		);
		if (spared.every(Boolean)) suggestions.push(suggestion as Suggestion);
	}
	return suggestions;
}
