import { includesName } from '../../../../core/action';
import type { ErrorBody } from '../../../../core/error';
import type { Json } from '../../../../core/json';
import type { Reader } from '../../platform/database/database';
import type { Shortfall } from '../../policy/quorum';
import type { RepeatedRequest } from '../../records/approvals/lists';
import { statusOf, votersOf, whyNotTaken, type ApprovalRow } from '../../records/approvals/row';
import { findExecutions } from '../../records/executions/read';
import {
	settlementOf,
	type ExecutionOutcome,
	type ExecutionRow,
} from '../../records/executions/row';

export type Progress = {
	tone: 'good' | 'bad' | 'warn' | 'plain';
	text: string;
	detail?: string;
	/** The execution, if a person should say what became of it. */
	unclearId?: string;
};

const CAUSES: Array<[RegExp, string]> = [
	[/Timeout|TIMEOUT|TIMEDOUT/, 'it took too long'],
	[/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH/, 'it could not be reached'],
	[/CERT|SSL|TLS|SIGNATURE/, 'its certificate was not accepted'],
	[/EXCEEDED_MAX_SIZE/, 'its answer was too large'],
];

/** What the other system said about a refusal, wherever in its answer APIs put that. */
function wordsIn(body: Json | undefined, depth = 0): string {
	if (typeof body === 'string') return body.trimStart().startsWith('<') ? '' : body;
	if (depth > 3 || typeof body !== 'object' || body === null) return '';
	const places = Array.isArray(body)
		? [body[0]]
		: [
				body.message,
				body.error_description,
				body.detail,
				body.error,
				body.errors,
				body.reason,
				body.title,
			];
	return places.map((place) => wordsIn(place, depth + 1)).find(Boolean) ?? '';
}

/** An error for someone who does not know the codes. */
export function inPlainWords({ message, details }: ErrorBody): string {
	const plain = message.replace(
		/\((UND_ERR_\w+|E[A-Z_]{4,}|\w+Error|\w*CERT\w*)\)/g,
		(_, code: string) =>
			`(${CAUSES.find(([known]) => known.test(code))?.[1] ?? 'the connection broke'})`,
	);
	const said = wordsIn(details.service_body).trim().slice(0, 300).toWellFormed();
	return said && !plain.includes(said) ? `${plain} It said: “${said}”` : plain;
}

export function progressOfExecution(execution: ExecutionRow): Progress {
	if (!execution.outcome) return { tone: 'plain', text: 'Running' };
	const { status, error } = JSON.parse(execution.outcome) as ExecutionOutcome;
	const word = settlementOf(execution);
	const settled =
		word &&
		`${word.marked_by} looked, and found that it was ${status === 'completed' ? 'done' : 'not done'}${word.comment ? `: ${word.comment}` : '.'}`;
	if (status === 'completed') return { tone: 'good', text: 'Done', detail: settled };
	const detail = settled ?? (error ? inPlainWords(error) : undefined);
	if (status === 'unknown')
		return { tone: 'warn', text: 'May or may not have run', detail, unclearId: execution.id };
	return { tone: 'bad', text: error?.code === 'PLAN_STOPPED' ? 'Did not run' : 'Failed', detail };
}

function whyNotRunYet(approval: ApprovalRow): string {
	const { on_approval, retry_at, after_id, paused_since } = approval;
	const refusal = whyNotTaken(approval);
	if (paused_since !== null) return 'Hermes is paused. This can run once it is resumed.';
	if (!on_approval) return 'It runs when the workflow that asked for it comes back.';
	if (refusal) return `${inPlainWords(refusal)} Hermes keeps trying until the approval expires.`;
	if (retry_at)
		return 'Hermes is looking up the records again, and keeps trying if they do not answer.';
	return after_id ? 'It runs after the step before it.' : 'It starts as soon as it is its turn.';
}

/** What became of a request after its decision. */
export function progressOf(
	approval: ApprovalRow,
	execution: ExecutionRow | undefined,
): Progress | undefined {
	if (execution) return progressOfExecution(execution);
	const status = statusOf(approval);
	if (status === 'pending') return undefined;
	if (status !== 'approved') return { tone: 'plain', text: 'Did not run' };
	if (approval.on_approval === 'report' && !approval.is_held)
		return { tone: 'plain', text: 'Left to the workflow' };
	return { tone: 'plain', text: 'Not run yet', detail: whyNotRunYet(approval) };
}

/** What to tell a person whose yes has put the request back to waiting, if it has. */
export function reopenedBy(approval: ApprovalRow, name: string): string | undefined {
	return approval.status === 'pending' && !includesName(votersOf(approval), name)
		? `This has not run, and needs a new approval for something that you were not shown. ${approval.message ?? ''}`.trim()
		: undefined;
}

/** What has counted, and what is missing. */
export function votesInWords(voters: string[], needs: Shortfall[]): string {
	const missing = needs.map(({ approvals, from }) => {
		const count = `${approvals}${voters.length > 0 ? ' more' : ''} approval${approvals > 1 ? 's' : ''}`;
		return from ? `${count} from ${from.join(', ')}` : count;
	});
	const sentences = [
		voters.length > 0 && `Approved so far by ${voters.join(', ')}.`,
		missing.length > 0 && `Needs ${[...new Set(missing)].join(', and ')}.`,
	];
	return sentences.filter(Boolean).join(' ');
}

export function decisionInWords({
	status,
	decided_by,
	edited_data,
	edited_by,
}: ApprovalRow): string {
	if (!decided_by) return '';
	if (status === 'rejected') return `rejected by ${decided_by}`;
	if (!edited_data) return `approved by ${decided_by}`;
	const editor = edited_by ?? decided_by.split(', ')[0];
	return editor === decided_by
		? `edited and approved by ${editor}`
		: `edited by ${editor}, approved by ${decided_by}`;
}

export function standingOfRepeat({ status, execution_status }: RepeatedRequest): string {
	const ran = { running: 'running', completed: 'done', failed: 'failed', unknown: 'may have run' };
	return execution_status
		? `approved, ${ran[execution_status]}`
		: status === 'pending'
			? 'still waiting'
			: status;
}

export function executionsOf(
	reader: Reader,
	requests: ApprovalRow[],
): Promise<Map<string, ExecutionRow>> {
	return findExecutions(
		reader,
		requests.flatMap(({ execution_id }) => execution_id ?? []),
	);
}

/** Such as "187 waiting, 10 rejected, 3 done". */
export async function tallyOf(reader: Reader, requests: ApprovalRow[]): Promise<string> {
	const executions = await executionsOf(reader, requests);
	const counts = new Map<string, number>();
	for (const request of requests) {
		const status = statusOf(request);
		const progress =
			status === 'approved' && progressOf(request, executions.get(request.execution_id ?? ''));
		const word = progress ? progress.text.toLowerCase() : status === 'pending' ? 'waiting' : status;
		counts.set(word, (counts.get(word) ?? 0) + 1);
	}
	return [...counts].map(([word, count]) => `${count} ${word}`).join(', ');
}
