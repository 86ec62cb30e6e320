// What past actions say about another policy.
import { MAX_BYTES } from '../../../../core/limits';
import { isExact } from '../../../../core/patterns';
import { isoTime, monotonic, now } from '../../platform/clock';
import { knownIndexesFor } from '../../policy/indexes';
import { covers } from '../../policy/proposal';
import type { Effect, GatewayPolicy } from '../../policy/schema';
import { activityInOrder, allActivity, type Activity } from '../../records/activity/read';
import { liveClaims } from '../../records/subscriptions';
import { catchUp } from '../activity/activity';
import type { Gateway } from '../gateway';
import { LONGEST_READING_MS, readPast } from './readPast';
import {
	isKept,
	replayer,
	replayerWithRepeats,
	wasAskedAnyway,
	type Past,
	type Ruling,
} from './simulate';

export const MONTH_MS = 30 * 86_400_000;
const MOST_REPLAYED = 20_000;
const MOST_EXAMPLES = 10;

export function withPolicy(gateway: Gateway, policy: GatewayPolicy): Gateway {
	return { ...gateway, config: { ...gateway.config, policy } };
}

/** Lists the actions on record that the gateway's policy would decide otherwise than they were. */
export async function replayAll(gateway: Gateway): Promise<object> {
	while (!(await catchUp(gateway)));
	const replay = replayer(gateway, await liveClaims(gateway.db));
	const report = { judged: 0, purged: 0, changed: [] as object[] };
	for await (const row of activityInOrder(gateway.db)) {
		const { type, facts: recorded } = row.firstEntry ?? {};
		if (!recorded?.effect) continue;
		report[isKept(row) ? 'judged' : 'purged']++;
		if (!isKept(row)) continue;
		const { seq, requester, route, correlation_id } = row;
		const held = wasAskedAnyway(row) ? 'approve' : recorded.effect;
		const was = {
			effect: recorded.code === 'LIMIT_EXCEEDED' ? 'block' : held,
			rule: recorded.rule,
		};
		const { effect, rule } = await replay(row);
		const now = { effect, rule };
		const at = isoTime(row.at);
		if (now.effect !== was.effect)
			report.changed.push({ seq, at, type, requester, route, correlation_id, was, now });
	}
	return report;
}

type MonthReplay = {
	judged: number;
	purged: number;
	/** There were more, and only the latest were judged. */
	isCut: boolean;
	/** Activity does not have the latest actions yet. */
	isBehind: boolean;
	/** Where `was` and `now` are the same, other people would have to approve. */
	changes: Array<{ was: Effect; now: Effect; count: number; examples: Past[] }>;
};

function outcomeOf({ effect, demands = [] }: Ruling): string {
	const people = demands
		.filter(({ approvers, quorum = 1 }) => effect === 'approve' && (approvers || quorum > 1))
		.map(({ approvers, quorum = 1 }) => `${quorum} of ${approvers?.toSorted()}`);
	return [effect, ...new Set(people.sort())].join();
}

/** With the other routes of each limit on them, whose actions take up the same room. */
function withSharedLimits(routes: string[], { limits }: GatewayPolicy): string[] {
	const overlaps = (patterns: string[]): boolean =>
		patterns.some((one) => covers(routes, one)) || routes.some((one) => covers(patterns, one));
	return [
		...new Set([
			...routes,
			...limits
				.map(({ route }) => route)
				.filter(overlaps)
				.flat(),
		]),
	];
}

/** It was refused for a reason that no rule changes, such as faulty data or a pause, or it never was an action of its own. */
const wasFaulty = ({ status, execution_id, approval_id }: Activity): boolean =>
	['failed', 'paused', 'repeated'].includes(status) && !execution_id && !approval_id;

/** Decides the last 30 days' actions on the routes under today's policy and under another. */
export async function replayMonth(
	gateway: Gateway,
	candidate: GatewayPolicy,
	routes: string[],
): Promise<MonthReplay> {
	const isBehind = !(await catchUp(gateway));
	const touched = withSharedLimits(routes, candidate);
	const route = touched.length === 1 && isExact(touched[0]) ? touched[0] : undefined;
	const report: MonthReplay = { judged: 0, purged: 0, isCut: false, isBehind, changes: [] };
	const past: Past[] = [];
	let [read, bytes] = [0, 0];
	for await (const rows of allActivity(gateway.db, { from: now() - MONTH_MS, route })) {
		const covered = rows.filter((row) => covers(touched, row.route) && !wasFaulty(row));
		past.push(...covered.filter(isKept));
		report.purged += covered.filter((row) => !isKept(row) && covers(routes, row.route)).length;
		bytes += JSON.stringify(covered).length;
		if ((report.isCut = (read += rows.length) >= MOST_REPLAYED || bytes > 32 * MAX_BYTES)) break;
	}
	report.judged = past.filter((row) => covers(routes, row.route)).length;
	for (const index of knownIndexesFor(candidate))
		await readPast(gateway, index, 0, monotonic() + LONGEST_READING_MS);
	const claims = await liveClaims(gateway.db);
	const before = replayerWithRepeats(gateway, claims);
	const after = replayerWithRepeats(withPolicy(gateway, candidate), claims);
	for (const one of past.reverse()) {
		const rulings = [await before(one), await after(one)];
		if (outcomeOf(rulings[0]) === outcomeOf(rulings[1])) continue;
		const [was, is] = rulings.map(({ effect }) => effect);
		const change =
			report.changes.find((known) => known.was === was && known.now === is) ??
			report.changes[report.changes.push({ was, now: is, count: 0, examples: [] }) - 1];
		change.count++;
		change.examples = [one, ...change.examples].slice(0, MOST_EXAMPLES);
	}
	return report;
}
