import { HermesError } from '../../../../core/error';
import type { Condition } from '../../../../core/rules/condition';
import { now } from '../../platform/clock';
import { contentOf } from '../../policy/content';
import { ruleSchema } from '../../policy/schema';
import { fitting, rowsWithin } from '../../policy/suggestion';
import { latestDecided } from '../../records/activity/read';
import { liveClaims } from '../../records/subscriptions';
import type { Gateway } from '../gateway';
import { MONTH_MS, withPolicy } from './replayPolicy';
import { isKept, replayer, type Past } from './simulate';

/** Fewer approvals than this say too little. */
export const LEAST_FOR_SUGGESTION = 20;

type Suggestion = { route: string; count: number; conditions: Condition[] };

const wasSound = ({ status, is_edited }: Past): boolean => status !== 'rejected' && !is_edited;

async function suggestionFor(
	gateway: Gateway,
	route: string,
	decided: Past[],
): Promise<Suggestion[]> {
	const subjects = decided.map((past) => {
		const { form } = contentOf(gateway, past.requested);
		return { ...(form instanceof HermesError ? {} : form), past };
	});
	const approved = subjects.filter(({ past }) => wasSound(past));
	const doubted = subjects.filter(({ past }) => !wasSound(past));
	const conditions = approved.length >= LEAST_FOR_SUGGESTION && rowsWithin(approved, doubted);
	const rule =
		conditions &&
		ruleSchema.safeParse({ name: 'suggested', route, conditions, effect: 'allow' }).data;
	const covered = rule ? fitting(approved, conditions) : [];
	if (!rule || covered.length < LEAST_FOR_SUGGESTION) return [];
	const policy = { ...gateway.config.policy, limits: [] };
	const rules = [...policy.rules, { ...rule, consoleId: 'suggested' }];
	const claims = await liveClaims(gateway.db);
	const before = replayer(withPolicy(gateway, policy), claims);
	const after = replayer(withPolicy(gateway, { ...policy, rules }), claims);
	for (const { past } of covered)
		if ((await before(past)).effect !== 'approve' || (await after(past)).effect !== 'allow')
			return [];
	return [{ route, count: covered.length, conditions }];
}

/** Only where an allow rule would really have spared a person every request that it fits. */
export async function suggestRules(gateway: Gateway): Promise<Suggestion[]> {
	const decided = (await latestDecided(gateway.db, now() - MONTH_MS, 2000))
		.filter(isKept)
		.filter(({ environment }) => environment === 'production');
	const suggestions = [];
	for (const route of new Set(decided.map((row) => row.route)))
		suggestions.push(
			...(await suggestionFor(
				gateway,
				route,
				decided.filter((row) => row.route === route),
			)),
		);
	return suggestions;
}
