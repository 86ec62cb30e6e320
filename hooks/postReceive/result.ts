import type { HermesAction } from '../../core/action';
import { approvalPath, ENDPOINTS } from '../../core/api';
import { approvalRequired } from '../../core/approval';
import { tidyDraft } from '../../core/envelope';
import { fieldsOf, isObject, textOf, type JsonObject } from '../../core/json';
import { buildResult, refusalOutcome, withProposal, type Outcome } from '../../core/result';
import type { Ending, Job, Step } from '../job';
import type { Finished } from '../n8nInternals';

const ASKED = 'A person has been asked, and the action runs if they approve.';
const AGENT_CANNOT_WAIT = `${ASKED} This agent cannot wait for that, so it is not done yet. Do not ask again.`;
const SUB_WORKFLOW_CANNOT_WAIT = `${ASKED} On n8n 1 a sub-workflow cannot wait for that, so it is not done yet.`;

/** The approval that the API has filed and will follow up by itself, if it has. */
function filedApproval({ step: { decision }, reply }: Ending): JsonObject | undefined {
	const { status, result } = fieldsOf(reply?.body);
	const hasAsked = 'request' in decision && fieldsOf(decision.request.body).on_approval;
	return hasAsked && status === 'approval_pending' && isObject(result) ? result : undefined;
}

function whileWaiting(
	{ asking, item }: Job,
	{ step: { decision }, reply }: Ending,
	approval: JsonObject,
): Outcome {
	const rule = decision.kind === 'ask' ? decision.rule : textOf(approval.rule);
	const held = approvalRequired(decision.action as HermesAction, rule, textOf(approval.message));
	const cannotWait = asking.mode === 'requestAndWait' && !asking.resumeUrl;
	const note = item.run.isTool ? AGENT_CANNOT_WAIT : SUB_WORKFLOW_CANNOT_WAIT;
	return {
		...refusalOutcome(held),
		replayed: fieldsOf(reply?.body).replayed === true,
		result: cannotWait ? { ...approval, note } : approval,
	};
}

/** Adds what only the node knows: that its own rules want a person, or the action to pick up later. */
function withOwnPart(outcome: Outcome, { decision, suppliedKey }: Step): Outcome {
	if (decision.kind === 'send' && decision.request.endpoint === ENDPOINTS.dryRun) {
		return {
			...outcome,
			status: outcome.status === 'completed' ? 'dry_run' : outcome.status,
			approval_required: outcome.approval_required || decision.needsApproval,
		};
	}
	if (!decision.action) return outcome;
	const proposal: HermesAction = { ...decision.action, idempotency_key: suppliedKey };
	if (!suppliedKey) delete proposal.idempotency_key;
	return withProposal(outcome, proposal);
}

/** The path of the approval or agent task that a sleeping execution is to wait for. */
function awaitedRecord({ step: { decision }, outcome }: Ending, approval?: JsonObject): string {
	if (approval) return approvalPath(textOf(approval.approval_id));
	const isTask = decision.kind === 'send' && !decision.action;
	if (!isTask || outcome.error || !isObject(outcome.result)) return '';
	return `${decision.request.path}/${encodeURIComponent(textOf(outcome.result.id))}`;
}

/** The result of one step, whether it was answered, refused or never sent. */
export function makeResult(job: Job, ending: Ending): Finished {
	const { n8n, options } = job.item;
	const { step } = ending;
	const { action, draft } = step.decision;
	const subject = { ...(action ?? (isObject(draft) && tidyDraft(draft))), ...step.ids };
	const approval = filedApproval(ending);
	const outcome = approval ? whileWaiting(job, ending, approval) : ending.outcome;
	return {
		result: buildResult(subject, withOwnPart(outcome, step), new Date()),
		rawResponse: ending.reply?.body,
		input: options.includeInput ? n8n.getInputData().json : undefined,
		place: step.place,
		warnings: ending.warnings ?? job.warnings,
		awaits: (job.asking.resumeUrl && awaitedRecord(ending, approval)) || undefined,
	};
}
