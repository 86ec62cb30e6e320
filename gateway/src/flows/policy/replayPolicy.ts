import { routeOf, type HermesAction } from '../../../../core/action';
import { catalog } from '../../../../core/catalog';
import { textOf } from '../../../../core/json';
import { shippedRouteSpec } from '../../../../core/routeSpec';
import { isoTime } from '../../platform/clock';
import type { Reader } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import type { Facts } from '../../policy/facts';
import { judge, type ClaimTraits } from '../../policy/judge';
import { reasonInStoredRule } from '../../policy/reason';
import { readEntries } from '../../records/audit/entries';
import type { Configured } from '../gateway';

const SENSITIVE = { 'x-sensitive': true };

/** Claims come and go, so what one said at the time is read from the rule that decided. */
function claimIn(rule: string, route: string): ClaimTraits {
	const wasSensitive = rule === `catalog: ${route}` && !catalog.has(route);
	return {
		isUnlisted: reasonInStoredRule(rule).kind === 'unlisted',
		claimed: wasSensitive ? shippedRouteSpec(route, SENSITIVE) : undefined,
	};
}

/** Judges the requests in the audit trail again, and lists those that would be decided otherwise. */
export async function replayPolicy(reader: Reader, candidate: Configured): Promise<object> {
	const report = { judged: 0, purged: 0, changed: [] as object[] };
	for (
		let page = await readEntries(reader, 0, 1000);
		page.length > 0;
		page = await readEntries(reader, page[page.length - 1].seq, 1000)
	) {
		for (const { seq, at, type, requester, route, correlation_id, facts, payload } of page) {
			if (!facts?.effect) continue;
			report[payload ? 'judged' : 'purged']++;
			if (!payload) continue;
			const caller = { name: requester, role: 'agent', environment: facts.environment } as Caller;
			const action = payload as HermesAction & { facts?: Facts };
			const { effect, rule } = judge(
				candidate,
				{ caller, action, facts: action.facts ?? {}, now: new Date(at) },
				claimIn(textOf(facts.rule), routeOf(action)),
			);
			const was = { effect: facts.effect, rule: facts.rule };
			if (effect === was.effect) continue;
			report.changed.push({
				seq,
				at: isoTime(at),
				type,
				requester,
				route,
				correlation_id,
				was,
				now: { effect, rule },
			});
		}
	}
	return report;
}
