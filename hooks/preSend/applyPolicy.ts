import type { IHttpRequestOptions } from 'n8n-workflow';
import type { HermesAction } from '../../core/action';
import { ENDPOINTS, isExecuteEndpoint } from '../../core/api';
import { approvalRequired } from '../../core/approval';
import { HermesError } from '../../core/error';
import { evaluatePolicy, type Policy } from '../../core/policy';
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

function decide(action: HermesAction, plan: Plan, policy: Policy): Step {
	const clearance = evaluatePolicy(action, policy);
	if (clearance instanceof HermesError) return { outcome: refusal(plan, clearance) };
	const { approvalRule } = clearance;
	if (approvalRule && mustHold(action, plan.endpoint)) {
		return { outcome: refusalOutcome(approvalRequired(action, approvalRule)) };
	}
	const sent = asSent(action, plan.endpoint, approvalRule !== undefined);
	if (plan.endpoint === ENDPOINTS.validate && plan.options.localOnly) {
		return { action: sent, outcome: { status: 'valid' } };
	}
	const { endpoint, body } = policy.router.route(sent, plan.endpoint);
	return {
		action: sent,
		approvalRule,
		request: { method: 'POST', path: endpoint, endpoint, body },
	};
}

/** preSend: applies the lists, the data schemas and the approval mode, and routes what may go. */
export async function applyPolicy(request: IHttpRequestOptions): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	const policy = policyOf(plan.options, plan.run.credential);
	for (const step of plan.steps) {
		if (!step.action) continue;
		if (policy instanceof HermesError) step.outcome = refusalOutcome(policy);
		else Object.assign(step, decide(step.action, plan, policy));
	}
	return request;
}
