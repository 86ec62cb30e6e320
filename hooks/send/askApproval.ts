import type { HermesAction } from '../../core/action';
import { ASK_AND_RUN, ENDPOINTS } from '../../core/api';
import { approvalRequired } from '../../core/approval';
import { HermesError } from '../../core/error';
import { isObject, textOf, type JsonObject } from '../../core/json';
import { refusalOutcome } from '../../core/result';
import type { Plan } from '../plan';
import type { Attempt } from '../results';
import { readCapabilities } from './capabilities';
import type { Sender } from './send';

/** Another server would ignore our extra fields, and the action would wait for ever. */
async function checkFeature({ run }: Plan, send: Sender): Promise<Attempt | undefined> {
	const attempt = await readCapabilities(run, send);
	const { result, error } = attempt.outcome;
	if (error) return attempt;
	if (isObject(result) && isObject(result.features) && result.features.on_approval)
		return undefined;
	const message =
		'This API cannot act on an approval by itself: its capabilities lack the feature "on_approval".';
	return { outcome: refusalOutcome(new HermesError('UNSUPPORTED_FEATURE', message)) };
}

/** Files an approval that the API follows up by itself. `rule` names why it is needed. */
export async function askApproval(
	plan: Plan,
	action: HermesAction,
	rule: string,
	send: Sender,
): Promise<Attempt> {
	const refused = await checkFeature(plan, send);
	if (refused) return refused;
	const path = ENDPOINTS.approvals;
	const body = {
		...action,
		requires_approval: true,
		approval_status: 'pending',
		...plan.asking,
		callback_url: plan.resumeUrl,
	};
	const isExecuting = plan.asking?.on_approval === 'execute';
	const endpoint = isExecuting ? ASK_AND_RUN : path;
	const attempt = await send({ method: 'POST', path, endpoint, body, isRepeatable: true });
	const answer = (isObject(attempt.reply?.body) ? attempt.reply.body : {}) as JsonObject;
	if (answer.status !== 'approval_pending' || !isObject(answer.result)) return attempt;
	const held = approvalRequired(action, rule, textOf(answer.result.message));
	const outcome = { ...refusalOutcome(held), result: answer.result };
	const record = `${path}/${encodeURIComponent(textOf(answer.result.approval_id))}`;
	return { ...attempt, outcome, awaits: plan.resumeUrl && record };
}
