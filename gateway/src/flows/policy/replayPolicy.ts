// What past actions say about another policy.
import { MAX_BYTES } from '../../../../core/limits';
import { isExact } from '../../../../core/patterns';
import { isoTime, now } from '../../platform/clock';
import { covers } from '../../policy/proposal';
import type { Effect, GatewayPolicy } from '../../policy/schema';
import { activityInOrder, allActivity } from '../../records/activity/read';
import { liveClaims } from '../../records/subscriptions';
import { catchUp } from '../activity/activity';
import type { Gateway } from '../gateway';
import { isKept, replayer, type Past } from './simulate';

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
		const effect = recorded.code === 'LIMIT_EXCEEDED' ? 'block' : recorded.effect;
		const [was, now] = [{ effect, rule: recorded.rule }, await replay(row)];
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
	changes: Array<{ was: Effect; now: Effect; count: number; examples: Past[] }>;
};

/** Decides the last 30 days' actions on the routes under today's policy and under another. */
export async function replayMonth(
	gateway: Gateway,
	candidate: GatewayPolicy,
	routes: string[],
): Promise<MonthReplay> {
	await catchUp(gateway);
	const route = routes.length === 1 && isExact(routes[0]) ? routes[0] : undefined;
	const report: MonthReplay = { judged: 0, purged: 0, isCut: false, changes: [] };
	const past: Past[] = [];
	let [read, bytes] = [0, 0];
	for await (const rows of allActivity(gateway.db, { from: now() - MONTH_MS, route })) {
		const covered = rows.filter((row) => covers(routes, row.route));
		past.push(...covered.filter(isKept));
		report.purged += covered.filter((row) => !isKept(row)).length;
		bytes += JSON.stringify(covered).length;
		if ((report.isCut = (read += rows.length) >= MOST_REPLAYED || bytes > 32 * MAX_BYTES)) break;
	}
	report.judged = past.length;
	const claims = await liveClaims(gateway.db);
	const before = replayer(gateway, claims);
	const after = replayer(withPolicy(gateway, candidate), claims);
	for (const one of past.reverse()) {
		const [was, is] = [(await before(one)).effect, (await after(one)).effect];
		if (was === is) continue;
		const change =
			report.changes.find((known) => known.was === was && known.now === is) ??
			report.changes[report.changes.push({ was, now: is, count: 0, examples: [] }) - 1];
		change.count++;
		change.examples = [one, ...change.examples].slice(0, MOST_EXAMPLES);
	}
	return report;
}
