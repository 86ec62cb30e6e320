import type { IHttpRequestOptions } from 'n8n-workflow';
import type { HermesAction } from '../../core/action';
import { ASK_AND_RUN, ENDPOINTS, isExecuteEndpoint } from '../../core/api';
import { approvalRequired } from '../../core/approval';
import { HermesError } from '../../core/error';
import { evaluatePolicy, needsApiLabels, withoutUnsetFields, type Policy } from '../../core/policy';
import { refusalOutcome } from '../../core/result';
import { policyOf } from '../options';
import { planOf, refusal, type Plan, type Step } from '../plan';

function mustHold(action: HermesAction, endpoint: string): boolean {
	if (endpoint === ENDPOINTS.validate) return true;
	if (!isExecuteEndpoint(endpoint) || action.dry_run) return false;
	return endpoint === ENDPOINTS.execute || action.approval_status !== 'approved';
}

function asSent(action: HermesAction, endpoint: string, needsApproval: boolean): HermesAction {
	const sent = { ...action };
	if (endpoint === ENDPOINTS.executeApproved) {
		if (needsApproval) sent.requires_approval = true;
		return sent;
	}
	// Elsewhere nothing vouches for an approval, and an API might take the word for it.
	if (sent.approval_status === 'approved') delete sent.approval_status;
	if (endpoint === ENDPOINTS.dryRun) sent.dry_run = true;
	if (endpoint !== ENDPOINTS.approvals) return sent;
	return { ...sent, requires_approval: true, approval_status: 'pending' };
}

function isLocalOnly(plan: Plan): boolean {
	return plan.endpoint === ENDPOINTS.validate && plan.options.localOnly === true;
}

/** What becomes of an action that is meant for the endpoint `target`. */
export function decide(given: HermesAction, target: string, plan: Plan, policy: Policy): Step {
	const action = withoutUnsetFields(given, policy);
	const clearance = evaluatePolicy(action, policy);
	if (clearance instanceof HermesError) return { action, outcome: refusal(plan, clearance) };
	const { approvalRule } = clearance;
	if (approvalRule && mustHold(action, target)) {
		return { action, outcome: refusalOutcome(approvalRequired(action, approvalRule)) };
	}
	const sent = asSent(action, target, approvalRule !== undefined);
	if (isLocalOnly(plan)) return { action: sent, outcome: { status: 'valid' } };
	const { endpoint, body } = policy.router.route(sent, target);
	return {
		action: sent,
		approvalRule,
		request: { method: 'POST', path: endpoint, endpoint, body },
	};
}

function judge(action: HermesAction, plan: Plan, policy: Policy): Step {
	const target = plan.endpoint === ASK_AND_RUN ? ENDPOINTS.approvals : plan.endpoint;
	const step = decide(action, target, plan, policy);
	const isRefused = step.outcome && step.outcome.status !== 'approval_required';
	if (isRefused || isLocalOnly(plan) || plan.isToolCall || !needsApiLabels(action, policy)) {
		return step;
	}
	// Asked for when the action's turn comes: waiting here would let later items overtake it.
	return {
		action,
		reconsider: (apiRoutes) => decide(action, target, plan, { ...policy, apiRoutes }),
	};
}

/** preSend: applies the lists, the data schemas and the approval mode, and routes what may go. */
export async function applyPolicy(request: IHttpRequestOptions): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	const policy = policyOf(plan.options, plan.run.credential);
	plan.steps = plan.steps.map((step) => {
		if (!step.action) return step;
		if (policy instanceof HermesError) return { ...step, outcome: refusalOutcome(policy) };
		return judge(step.action, plan, policy);
	});
	return request;
}
