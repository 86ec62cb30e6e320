import type { HermesAction } from '../../core/action';
import { ASK_AND_RUN, ENDPOINTS } from '../../core/api';
import { approvalRequired } from '../../core/approval';
import { HermesError } from '../../core/error';
import { isObject, textOf, type JsonObject } from '../../core/json';
import { refusalOutcome } from '../../core/result';
import type { Plan, Step } from '../plan';
import type { Attempt } from '../results';
import { readCapabilities } from './capabilities';
import type { Sender } from './send';

const CANNOT_WAIT =
	'A person has been asked, and the action runs if they approve. This agent cannot wait for that, so it is not done yet. Do not ask again.';

/** Another server would ignore our extra fields, and the action would wait for ever. */
async function checkFeature({ run }: Plan, send: Sender): Promise<Attempt | undefined> {
	const attempt = await readCapabilities(run, send);
	if (attempt.outcome.error) return attempt;
	if (run.features?.on_approval) return undefined;
	const message =
		'This API cannot act on an approval by itself: its capabilities lack the feature "on_approval".';
	return { outcome: refusalOutcome(new HermesError('UNSUPPORTED_FEATURE', message)) };
}

/** A Human Review channel leaves it to the API's policy whether a person is needed. */
function asReview({ run, isToolCall }: Plan, { approvalRule, isAllowed }: Step): JsonObject {
	if (!isToolCall || run.isVersion1 || !run.features?.review) return {};
	return {
		requires_approval: approvalRule !== undefined,
		review: isAllowed ? 'if_held' : 'unless_allowed',
	};
}

/** Files an approval that the API follows up by itself. `rule` names why it is needed. */
export async function askApproval(
	plan: Plan,
	step: Step,
	rule: string,
	send: Sender,
): Promise<Attempt> {
	const refused = await checkFeature(plan, send);
	if (refused) return refused;

	const action = step.action as HermesAction;
	const path = ENDPOINTS.approvals;
	const body: JsonObject = {
		...action,
		requires_approval: true,
		approval_status: 'pending',
		...plan.asking,

		...asReview(plan, step),
		batch: plan.run.features?.batches ? step.batch : undefined,
		callback_url: plan.resumeUrl,
		test_run: plan.resumeUrl && plan.run.features?.review ? plan.run.testRun : undefined,
	};
	const isExecuting = plan.asking?.on_approval === 'execute';
	const endpoint = isExecuting ? ASK_AND_RUN : path;
	const attempt = await send({ method: 'POST', path, endpoint, body, isRepeatable: true });
	const answer = (isObject(attempt.reply?.body) ? attempt.reply.body : {}) as JsonObject;
	if (
		body.review &&
		answer.status === 'completed' &&
		isObject(answer.result) &&
		answer.result.approved === true
	)
		return { ...attempt, outcome: { status: 'completed', result: answer.result } };
	if (answer.status !== 'approval_pending' || !isObject(answer.result)) return attempt;

	const held = approvalRequired(action, rule, textOf(answer.result.message));
	const result = plan.cannotWait ? { ...answer.result, note: CANNOT_WAIT } : answer.result;
	const record = `${path}/${encodeURIComponent(textOf(answer.result.approval_id))}`;
	return {
		...attempt,
		outcome: { ...refusalOutcome(held), result },
		awaits: plan.resumeUrl && record,
	};
}
