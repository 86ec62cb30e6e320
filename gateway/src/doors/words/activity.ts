import type { JsonObject } from '../../../../core/json';
import { isoTime } from '../../platform/clock';
import type { Caller } from '../../policy/caller';
import { reasonInStoredRule } from '../../policy/reason';
import type { Activity } from '../../records/activity/read';
import { peopleOf, type ActivityRow, type Would } from '../../records/activity/row';
import { gistOfData } from './gist';
import type { Progress } from './progress';
import { ruleInWords } from './reasons';
import { titleOf } from './wording';

export const STATUS_WORDS: Record<ActivityRow['status'], [tone: Progress['tone'], text: string]> = {
	completed: ['good', 'Done'],
	failed: ['bad', 'Failed'],
	unknown: ['warn', 'Unclear'],
	blocked: ['bad', 'Blocked'],
	rejected: ['bad', 'Rejected'],
	expired: ['plain', 'Expired'],
	pending: ['warn', 'Waiting'],
	approved: ['good', 'Approved'],
	running: ['plain', 'Running'],
	approval_required: ['plain', 'Held, nobody asked'],
	repeated: ['plain', 'Repeat, not run again'],
	paused: ['plain', 'Not run, paused'],
};

export function wouldInWords(would: Would, rule: string): string {
	const then = {
		allow: 'let it run',
		ask: 'asked a person',
		block: 'blocked it',
		replay: 'given the first result',
	};
	return `Only watched. Hermes would have ${then[would]} (${/^[A-Z_]+$/.test(rule) ? rule : ruleInWords(rule)})`;
}

/** Who or what allowed it, or did not. */
export function authorityOf(row: ActivityRow): string {
	if (row.would) return wouldInWords(row.would, row.rule ?? '');
	const people = peopleOf(row).join(', ');
	const why = row.rule ? ruleInWords(row.rule) : '';
	if (row.waited_ms !== null)
		return `${row.status === 'rejected' ? 'Rejected' : row.is_edited ? 'Approved with an edit' : 'Approved'} by ${people}`;
	if (row.status === 'repeated' || row.status === 'paused') return '';
	if (row.status === 'blocked' && reasonInStoredRule(row.rule ?? '').kind === 'repeat')
		return 'Blocked as a repeat';
	if (row.status === 'blocked') return why ? `Blocked by ${why}` : 'Blocked';
	if (row.execution_id || row.status === 'approved') return why ? `Allowed by ${why}` : '';
	return row.status === 'failed' ? 'Refused before it ran' : why && `Held: ${why}`;
}

/** The same for the page, the API and the CSV. */
export function presentActivity(row: Activity, viewer: Caller): JsonObject {
	const { route, status, action } = row;
	const values = action && gistOfData(action.data);
	const forWhom = gistOfData(action?.context ?? {});
	return {
		id: String(row.seq),
		at: isoTime(row.at),
		route,
		requester: row.requester,
		environment: row.environment,
		status,
		summary: [
			`${route ? titleOf(route) : 'An unreadable request'}${values ? ` (${values})` : ''}${forWhom && ` for ${forWhom}`}`,
			STATUS_WORDS[status][1],
			authorityOf(row),
		]
			.filter(Boolean)
			.join('. '),
		rule: row.rule,
		would: row.would,
		decided_by: row.waited_ms === null ? [] : peopleOf(row),
		edited: row.is_edited === 1,
		data: action?.data ?? null,
		context: action?.context ?? null,
		...(viewer.role === 'approver' && { facts: action?.facts ?? null }),
		approval_id: row.approval_id,
		execution_id: row.execution_id,
		correlation_id: row.correlation_id,
	};
}
