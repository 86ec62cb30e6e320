import { foldName } from '../../../../core/action';
import { ACTIVITY_STATUSES } from '../../../../core/api';
import { canonicalJson, fieldsOf, isObject, sha256, textOf } from '../../../../core/json';
import { ownerOf } from '../../policy/caller';
import { storedLabel, type Entry } from '../audit/entries';

export type Would = 'allow' | 'ask' | 'block' | 'replay';

/** One action, from its request to its outcome. It is made from the audit log, and holds no payload of its own. */
export type ActivityRow = {
	/** Of its first audit entry. */
	seq: number;
	at: number;
	requester: string;
	environment: string;
	route: string;
	status: (typeof ACTIVITY_STATUSES)[number];
	/** What allowed, held or blocked it. */
	rule: string | null;
	/** Set if it was only watched: what that rule would have done. */
	would: Would | null;
	/** A JSON list of who has approved it, or of who rejected it. */
	people: string;
	is_edited: 0 | 1;
	asked_at: number | null;
	/** How long a person took to decide it. */
	waited_ms: number | null;
	approval_id: string | null;
	execution_id: string | null;
	batch_id: string | null;
	correlation_id: string | null;
	/** Set while the request has only been refused, so that a later try of it continues this row. */
	request_key: string | null;
	/** The entry that holds the action as it last stood. */
	payload_seq: number;
	/** A JSON list of its entries. */
	seqs: string;
};

export const OUTCOMES = [
	'alone',
	'approved',
	'edited',
	'rejected',
	'blocked',
	'failed',
	'unclear',
] as const;
export type CountedOutcome = (typeof OUTCOMES)[number];

export const peopleOf = ({ people }: ActivityRow): string[] => JSON.parse(people) as string[];

/** Each action counts once. One that still waits, that nobody answered or that was only watched counts as none of them. */
export function outcomeOf({
	status,
	is_edited,
	waited_ms,
	would,
}: ActivityRow): CountedOutcome | undefined {
	if (would) return undefined;
	if (status === 'unknown') return 'unclear';
	if (status === 'failed' || status === 'blocked' || status === 'rejected') return status;
	if (!['completed', 'approved', 'running'].includes(status)) return undefined;
	return is_edited ? 'edited' : waited_ms === null ? 'alone' : 'approved';
}

/** The status that an entry leaves its action in. An entry with none only joins the story. */
function statusAfter({ type, facts }: Entry): ActivityRow['status'] | undefined {
	const byType: Record<string, ActivityRow['status']> = {
		'approval.requested': 'pending',
		'approval.reopened': 'pending',
		'approval.allowed': 'approved',
		'approval.approved': 'approved',
		'approval.returned': 'approved',
		'approval.rejected': 'rejected',
		'approval.withdrawn': 'rejected',
		'approval.expired': 'expired',
		'execution.started': 'running',
		'execution.finished': facts.status as ActivityRow['status'],
	};
	return byType[type];
}

function statusOfRefusal({ facts: { code } }: Entry): ActivityRow['status'] {
	const known: Record<string, ActivityRow['status']> = {
		APPROVAL_REQUIRED: 'approval_required',
		APPROVAL_REJECTED: 'rejected',
		APPROVAL_EXPIRED: 'expired',
		BLOCKED_ACTION: 'blocked',
		LIMIT_EXCEEDED: 'blocked',
		GATEWAY_PAUSED: 'paused',
		ALREADY_DONE: 'repeated',
		ALREADY_WAITING: 'repeated',
	};
	return known[textOf(code)] ?? 'failed';
}

/** What the tries of one request share before it has a record: an id that its sender gave it, for the same action. */
export function requestKeyOf({
	requester,
	route,
	correlation_id,
	payload,
	facts,
}: Entry): string | undefined {
	const { idempotency_key, data, context } = fieldsOf(payload);
	const id = correlation_id ?? idempotency_key;
	if (!id || !data) return undefined;
	const owner = ownerOf({ name: requester ?? '', environment: textOf(facts.environment) || null });
	return sha256(canonicalJson([owner, id, route, data, context])).slice(0, 32);
}

export function approvalIdIn({ record_id, facts }: Entry): string | undefined {
	return [record_id, facts.approval_id].map(textOf).find((id) => id.startsWith('apr_'));
}

export function executionIdIn({ record_id }: Entry): string | undefined {
	return record_id?.startsWith('exe_') ? record_id : undefined;
}

/** It was answered with an earlier action's result. Another try under the same key is no repeat. */
export function isReplayedRepeat({ type, facts }: Pick<Entry, 'type' | 'facts'>): boolean {
	return type === 'action.replayed' && facts.repeat === true;
}

/** A pause decides nothing about an action. */
const ruleIn = ({ facts }: Entry): string | null =>
	(facts.code !== 'GATEWAY_PAUSED' && textOf(facts.rule)) || null;

export function startsAction({ type }: Entry): boolean {
	return [
		'action.refused',
		'approval.requested',
		'approval.allowed',
		'execution.started',
		'execution.finished',
	].includes(type);
}

export function rowStartedBy(entry: Entry): ActivityRow {
	const { seq, at, requester, route, correlation_id, facts } = entry;
	return {
		seq,
		at,
		requester: storedLabel(requester ?? ''),
		environment: textOf(facts.environment) || 'production',
		route: storedLabel(route ?? ''),
		status: isReplayedRepeat(entry) ? 'repeated' : statusOfRefusal(entry),
		rule: ruleIn(entry),
		would: (facts.would as Would | undefined) ?? null,
		people: '[]',
		is_edited: 0,
		asked_at: null,
		waited_ms: null,
		approval_id: null,
		execution_id: null,
		batch_id: null,
		correlation_id: correlation_id && storedLabel(correlation_id),
		request_key: entry.type === 'action.refused' ? (requestKeyOf(entry) ?? null) : null,
		payload_seq: seq,
		seqs: '[]',
	};
}

/** An agent can repeat a request without end. */
const LONGEST_STORY = 100;

/** Changes the row by one more of its entries. */
export function applyEntry(row: ActivityRow, entry: Entry): void {
	const { type, actor, at, seq, facts, record_id } = entry;
	const status = statusAfter(entry);
	const seqs = JSON.parse(row.seqs) as number[];
	if (status || seqs.length < LONGEST_STORY) row.seqs = JSON.stringify([...seqs, seq]);
	if (row.status === 'paused' && startsAction(entry))
		Object.assign(row, { status: statusOfRefusal(entry), rule: ruleIn(entry) });
	if (status) Object.assign(row, { status, request_key: null });
	if (type === 'approval.requested' || type === 'approval.allowed')
		Object.assign(row, {
			approval_id: record_id,
			asked_at: at,
			rule: row.rule ?? textOf(facts.rule),
		});
	if (type === 'approval.reopened')
		Object.assign(row, { people: '[]', waited_ms: null, asked_at: at, rule: textOf(facts.rule) });
	// The rule that held an earlier try may be gone by now.
	if (type === 'execution.started' && !facts.approval_id) row.rule = ruleIn(entry);
	if (type.startsWith('execution.')) row.execution_id = record_id;
	if (type === 'approval.edited')
		Object.assign(row, { payload_seq: seq, is_edited: 1, people: '[]' });
	if (type === 'approval.voted' || type === 'approval.approved')
		row.people = JSON.stringify([...peopleOf(row), actor]);
	if (status === 'rejected') row.people = JSON.stringify([actor]);
	if (type === 'approval.vote_withdrawn' && isObject(entry.payload)) {
		const voter = foldName(textOf(entry.payload.voter));
		row.people = JSON.stringify(peopleOf(row).filter((name) => foldName(name) !== voter));
	}
	if (type === 'approval.approved' || type === 'approval.rejected')
		row.waited_ms = Math.max(0, at - (row.asked_at ?? at));
}
