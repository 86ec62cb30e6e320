import { foldName, routeOf } from '../../../../core/action';
import type { JsonObject } from '../../../../core/json';
import { now } from '../../platform/clock';
import type { Transaction } from '../../platform/database/database';
import { newId } from '../../platform/ids';
import type { Caller } from '../../policy/caller';
import type { Content } from '../../policy/content';
import { withFacts, type Facts } from '../../policy/facts';
import { indexesOn } from '../../policy/indexes';
import type { Hold, Verdict } from '../../policy/judge';
import { audit, auditRequest } from '../audit/entries';
import { contextHashOf, storedKey } from '../idempotency';
import { keyRowsOf, replaceKeysOfApproval, storeKeys } from '../repeatKeys';
import { changeRow, insertRow } from '../rows';
import { announce, announceChange, type Announcer } from './announce';
import {
	approvedAction,
	factsOf,
	requestedAction,
	storedFacts,
	votersOf,
	type ApprovalRow,
} from './row';

type Filing = Pick<
	ApprovalRow,
	| 'on_approval'
	| 'editable'
	| 'destination'
	| 'title'
	| 'test_run'
	| 'counts_to_limits'
	| 'batch_id'
	| 'batch_position'
> & {
	verdict: Verdict;
	facts: Facts;
	/** Why the action needs a person. A review that needs none is filed as approved. */
	hold: Hold | undefined;
	unusedFields: string[];
	review: string | undefined;
	lastsMs: number;
};

/** One person's yes, and the approval as it leaves it. */
export type CountedVote = Pick<
	ApprovalRow,
	| 'facts'
	| 'edited_data'
	| 'edited_facts'
	| 'edited_content_key'
	| 'edited_by'
	| 'rule'
	| 'message'
	| 'destination'
> & {
	voter: string;
	voters: string[];
	unusedFields: string[];
	comment: string | null;
	isDeciding: boolean;
};

export function auditApproval(
	tx: Transaction,
	type: string,
	actor: string,
	approval: ApprovalRow,
	payload?: JsonObject,
): void {
	const { id: record_id, requester, rule } = approval;
	const action = requestedAction(approval);
	const about = { requester, route: routeOf(action), correlation_id: action.correlation_id };
	audit(tx, { type, actor, ...about, record_id, facts: { rule }, payload });
}

function allowedBy(rule: string): string {
	return rule === 'default' ? "the workflow's rules" : `the rule "${rule}"`;
}

/** Gives nothing if another approval has the action's key. */
export async function fileApproval(
	tx: Transaction,
	gateway: Announcer,
	caller: Caller,
	content: Content,
	{ verdict, facts, hold, unusedFields, review, lastsMs, ...followUp }: Filing,
): Promise<ApprovalRow | undefined> {
	const { action, route, fingerprint, contentKey } = content;
	const created_at = now();
	const isAllowed = !hold;
	const { rule } = hold ?? verdict;
	const row = await insertRow<Omit<ApprovalRow, 'paused_since'>>(tx, 'approvals', {
		id: newId('apr'),
		requester: caller.name,
		idempotency_key: storedKey(action),
		fingerprint,
		content_key: contentKey,
		action: JSON.stringify({ ...action, approval_status: undefined, approval_id: undefined }),
		edited_data: null,
		edited_by: null,
		route,
		after_id: null,
		context_hash: contextHashOf(action),
		edited_content_key: null,
		facts: storedFacts(facts),
		edited_facts: null,
		retry_at: null,
		not_taken: null,
		is_held: null,
		...followUp,
		unused_fields: JSON.stringify(unusedFields),
		rule,
		message: hold?.message ?? null,
		environment: caller.environment ?? null,
		votes: '[]',
		status: isAllowed ? 'approved' : 'pending',
		decided_by: isAllowed ? allowedBy(rule) : null,
		decided_at: isAllowed ? created_at : null,
		comment: null,
		execution_id: null,
		created_at,
		expires_at: created_at + lastsMs,
	});
	if (!row) return undefined;
	await storeKeys(tx, keyRowsOf(indexesOn(gateway, route), row, content));
	auditRequest(
		tx,
		isAllowed ? 'approval.allowed' : 'approval.requested',
		caller,
		withFacts(action, facts),
		{ effect: verdict.effect, rule, review },
		row.id,
	);
	const filed = { ...row, paused_since: null };
	return isAllowed ? filed : announce(tx, gateway, 'approval.requested', filed);
}

/** The state that a decision expects: still pending, with the data, message and votes that the approver read. */
function undecided({ votes, edited_data, message }: ApprovalRow): Partial<ApprovalRow> {
	return { status: 'pending', votes, edited_data, message };
}

export async function voteOnApproval(
	tx: Transaction,
	gateway: Announcer,
	approval: ApprovalRow,
	{ voter, voters, unusedFields, comment, isDeciding, ...changes }: CountedVote,
): Promise<ApprovalRow | undefined> {
	// An earlier reason may be that of a vote which an edit has overruled, or which no longer counts.
	const earlierStand = voters.length > 1 && votersOf(approval).every((one) => voters.includes(one));
	const voted = await changeRow(tx, 'approvals', approval, undecided(approval), {
		...changes,
		votes: JSON.stringify(voters),
		unused_fields: JSON.stringify(unusedFields),
		comment: comment ?? (earlierStand ? approval.comment : null),
		...(isDeciding && {
			status: 'approved',
			is_held: approval.on_approval === 'report' && approval.paused_since !== null ? 1 : null,
			decided_by: voters.join(', '),
			decided_at: now(),
		}),
	});
	if (!voted) return undefined;
	if (voted.edited_data !== approval.edited_data) {
		await replaceKeysOfApproval(tx, gateway, voted);
		auditApproval(
			tx,
			'approval.edited',
			voter,
			voted,
			withFacts(approvedAction(voted), factsOf(voted)),
		);
	}
	auditApproval(tx, isDeciding ? 'approval.approved' : 'approval.voted', voter, voted, { comment });
	if (isDeciding && !voted.is_held) return announce(tx, gateway, 'approval.decided', voted);
	await announceChange(tx, gateway, voted);
	return voted;
}

export async function rejectApproval(
	tx: Transaction,
	gateway: Announcer,
	approval: ApprovalRow,
	decided_by: string,
	comment: string | null,
): Promise<ApprovalRow | undefined> {
	const changes = {
		status: 'rejected',
		decided_by,
		comment,
		decided_at: now(),
	} as const;
	const rejected = await changeRow(tx, 'approvals', approval, undecided(approval), changes);
	if (!rejected) return undefined;
	auditApproval(tx, 'approval.rejected', decided_by, rejected, { comment });
	return announce(tx, gateway, 'approval.decided', rejected);
}

/** Its votes were given without knowing of the hold, so the count starts again, and so does its time. */
export async function reopenApproval(
	tx: Transaction,
	gateway: Announcer,
	approval: ApprovalRow,
	{ rule, message }: Hold,
	lastsMs: number,
): Promise<ApprovalRow | undefined> {
	const { status, votes } = approval;
	const reopened = await changeRow(
		tx,
		'approvals',
		approval,
		{ status, votes, execution_id: null },
		{
			status: 'pending',
			rule,
			message: message ?? null,
			votes: '[]',
			decided_by: null,
			decided_at: null,
			comment: null,
			retry_at: null,
			not_taken: null,
			expires_at: now() + lastsMs,
		},
	);
	if (!reopened) return undefined;
	auditApproval(tx, 'approval.reopened', 'gateway', reopened, { message });
	await announceChange(tx, gateway, reopened);
	return announce(tx, gateway, 'approval.requested', reopened);
}

/** Takes a person's vote off a request that still waits. */
export async function withdrawVote(
	tx: Transaction,
	gateway: Announcer,
	approval: ApprovalRow,
	voter: string,
	actor: string,
): Promise<ApprovalRow | undefined> {
	const others = votersOf(approval).filter((name) => foldName(name) !== foldName(voter));
	const changes = { votes: JSON.stringify(others), comment: null };
	const changed = await changeRow(tx, 'approvals', approval, undecided(approval), changes);
	if (!changed) return undefined;
	auditApproval(tx, 'approval.vote_withdrawn', actor, changed, { voter });
	await announceChange(tx, gateway, changed);
	return changed;
}

/** Can be called early. `expires_at` then moves to now, so that the same action can be asked for again. */
export async function expireApproval(
	tx: Transaction,
	gateway: Announcer,
	approval: ApprovalRow,
): Promise<ApprovalRow | undefined> {
	const { status, votes, expires_at } = approval;
	const unchanged = { status, votes, expires_at, execution_id: null };
	const changes = {
		status: 'expired',
		expires_at: Math.min(expires_at, now()),
	} as const;
	const expired = await changeRow(tx, 'approvals', approval, unchanged, changes);
	if (!expired) return undefined;
	auditApproval(tx, 'approval.expired', 'gateway', expired);
	return announce(tx, gateway, 'approval.expired', expired);
}
