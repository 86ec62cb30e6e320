import type { HermesAction } from '../../../../core/action';
import type { APPROVAL_STATUSES } from '../../../../core/api';
import type { ErrorBody } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { currentDate, isoTime, now } from '../../platform/clock';
import { publicUrlOf, type Settings } from '../../platform/settings';
import type { Caller } from '../../policy/caller';
import { plainFormOf } from '../../policy/content';
import type { Facts } from '../../policy/facts';
import { demandsByRecord, type Rulebook } from '../../policy/judge';
import { afterWaiting, type Noticing } from '../../policy/notices';
import type { Rule } from '../../policy/schema';
import { isBatchId } from '../batches';

export type ApprovalRow = {
	id: string;
	requester: string;
	idempotency_key: string | null;
	fingerprint: string;
	action: string;
	edited_data: string | null;
	edited_by: string | null;
	/** The inbox filters waiting requests by these two. */
	route: string;
	batch_id: string | null;
	batch_position: number | null;
	/** The step of its plan that must complete first. */
	after_id: string | null;
	context_hash: string | null;
	/** The content keys of the action as it was asked for, and as it was edited. */
	content_key: string;
	edited_content_key: string | null;
	/** What was looked up for the request, and for its edit. Never for an agent's eyes. */
	facts: string | null;
	edited_facts: string | null;
	/** Why it was held, in the words of the rules that held it. */
	message: string | null;
	/** The workflow's heading for it. */
	title: string | null;
	/** The node, and after a space the run, if it was asked for by a test in n8n's editor. */
	test_run: string | null;
	/** Set on a review that follows policy. Its workflow runs the action, so the limits are charged at the yes. */
	counts_to_limits: 1 | null;
	/** Set on a review that was approved during a pause, until its workflow is told. */
	is_held: 1 | null;
	/** The gateway does not try to run the approved action before this time. */
	retry_at: number | null;
	/** As JSON, the error of the last try that gave the approval back. */
	not_taken: string | null;
	editable: 0 | 1;
	/** Once approved, the gateway runs it, or only reports the decision, or (null) waits to be asked. */
	on_approval: 'execute' | 'report' | null;
	/** A JSON list of the fields of `data` that will have no effect. */
	unused_fields: string;
	rule: string;
	status: (typeof APPROVAL_STATUSES)[number];
	environment: string | null;
	/** A JSON list of who has approved the data as it now is. */
	votes: string;
	decided_by: string | null;
	decided_at: number | null;
	comment: string | null;
	/** A hash of where the action was to go. Null if that was not set up, or was not recorded. */
	destination: string | null;
	/** Set when the approval is spent. */
	execution_id: string | null;
	created_at: number;
	expires_at: number;
	/** No column: the start of the gateway's pause, if there was one when the row was read. */
	paused_since: number | null;
};

/** The approval has been given, and it is for the requester to use it. */
export function waitsToBeSpent({ status, on_approval, execution_id }: ApprovalRow): boolean {
	return status === 'approved' && !on_approval && !execution_id;
}

/** It is approved, and neither the gateway nor a workflow has begun to act on that. */
export function canBeWithdrawn(approval: ApprovalRow): boolean {
	const isLeftToWorkflow = approval.on_approval === 'report' && !approval.is_held;
	return statusOf(approval) === 'approved' && !approval.execution_id && !isLeftToWorkflow;
}

/**
 * Expiry holds from the moment itself, not from when it is next written down. An approval that has
 * been given cannot be used during a pause, so its time stands still.
 */
export function statusOf(approval: ApprovalRow, at = now()): ApprovalRow['status'] {
	const { status, expires_at, paused_since } = approval;
	if (status === 'pending') return expires_at <= at ? 'expired' : status;
	return waitsToBeSpent(approval) && expires_at <= (paused_since ?? at) ? 'expired' : status;
}

/** The caller behind an approval, or behind any other record. */
export function requesterOf(record: Pick<ApprovalRow, 'requester' | 'environment'>): Caller {
	return { name: record.requester, role: 'agent', environment: record.environment };
}

export function requestedAction(approval: ApprovalRow): HermesAction {
	return JSON.parse(approval.action) as HermesAction;
}

/** The stored action, with the approver's edit if there was one. */
export function approvedAction(approval: ApprovalRow): HermesAction {
	const action = requestedAction(approval);
	return approval.edited_data
		? { ...action, data: JSON.parse(approval.edited_data) as JsonObject }
		: action;
}

/** Below the inbox, for an approval or a batch. */
export function pathInInbox(id: string): string {
	return `/${isBatchId(id) ? 'batches' : 'approvals'}/${id}`;
}

/** The link carries no authority: agents see it. */
export function inboxUrlOf({ settings }: { settings: Settings }, id: string): string {
	return `${publicUrlOf(settings)}/inbox${pathInInbox(id)}`;
}

export function referenceTo(gateway: { settings: Settings }, approval: ApprovalRow): JsonObject {
	return {
		approval_id: approval.id,
		review_url: inboxUrlOf(gateway, approval.id),
		expires_at: isoTime(approval.expires_at),
	};
}

export function votersOf(approval: Pick<ApprovalRow, 'votes'>): string[] {
	return JSON.parse(approval.votes) as string[];
}

export function storedFacts(facts: Facts): string | null {
	return Object.keys(facts).length > 0 ? JSON.stringify(facts) : null;
}

/** The facts that the approver is shown. */
export function factsOf({ edited_data, edited_facts, facts }: ApprovalRow): Facts {
	return JSON.parse((edited_data ? edited_facts : facts) ?? '{}') as Facts;
}

export function waitedFor({ created_at, decided_at }: ApprovalRow): number {
	return (decided_at ?? now()) - created_at;
}

/**
 * A Block can hold on the stored request and not at the vote, which has the known values and may have
 * fresher facts. It would then hide who must approve, and one yes from anyone would do.
 */
function withOnlyAskRules({ handlers, config: { policy } }: Rulebook): Rulebook {
	const rules = policy.rules.filter(({ effect }) => effect === 'ask');
	return { handlers, config: { policy: { ...policy, default: 'allow', rules } } };
}

/** The `approve` rules that match it, before or after an edit, so that an edit is no way round a quorum. */
export function demandsOn(gateway: Rulebook & Noticing, approval: ApprovalRow): Rule[] {
	const versions = approval.edited_data
		? [{ ...approval, edited_data: null }, approval]
		: [approval];
	const demands = versions.flatMap((version) => {
		const action = approvedAction(version);
		const form = plainFormOf(
			gateway,
			action,
			version.on_approval === 'report' ? [] : unusedFieldsOf(version),
		);
		const caller = requesterOf(version);
		return demandsByRecord(withOnlyAskRules(gateway), {
			caller,
			action,
			form,
			facts: factsOf(version),
			now: currentDate(),
		});
	});
	return afterWaiting(gateway, [...new Set(demands)], waitedFor(approval));
}

/** What the result of the action says about its approval. */
export function receiptOf(approval: ApprovalRow): JsonObject {
	const { id, decided_by, comment, edited_data } = approval;
	const voters = votersOf(approval);
	return {
		id,
		approved_by: voters.length > 0 ? voters : [decided_by],
		comment,
		edited: edited_data !== null,
	};
}

export function unusedFieldsOf(approval: ApprovalRow): string[] {
	return JSON.parse(approval.unused_fields) as string[];
}

/** Why the approved action waits for another try, if it does. */
export function whyNotTaken({ not_taken, execution_id }: ApprovalRow): ErrorBody | undefined {
	return not_taken && !execution_id ? (JSON.parse(not_taken) as ErrorBody) : undefined;
}
