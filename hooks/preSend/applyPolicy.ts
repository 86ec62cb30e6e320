import type { IHttpRequestOptions } from 'n8n-workflow';
import { routeOf, type HermesAction } from '../../core/action';
import { ASK_AND_RUN, ENDPOINTS, isExecuteEndpoint } from '../../core/api';
import { approvalRequired } from '../../core/approval';
import { catalog } from '../../core/catalog';
import { HermesError } from '../../core/error';
import { isObject } from '../../core/json';
import { evaluatePolicy, needsApiLabels, withoutUnsetFields, type Policy } from '../../core/policy';
import { refusalOutcome } from '../../core/result';
import { isRead } from '../../core/routeSpec';
import { planOf, refusal, type Plan, type Step } from '../plan';
import { policyOf } from '../policy';
import { withRouteChoices } from './offerRoutes';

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
	// Only Execute Approved Action may claim an approval, since an API might believe the claim.
	if (sent.approval_status === 'approved') delete sent.approval_status;
	if (endpoint === ENDPOINTS.dryRun) sent.dry_run = true;
	if (endpoint !== ENDPOINTS.approvals) return sent;
	return { ...sent, requires_approval: true, approval_status: 'pending' };
}

function isLocalOnly(plan: Plan): boolean {
	return plan.endpoint === ENDPOINTS.validate && plan.options.localOnly === true;
}

function readsOnly(action: HermesAction, policy: Policy): boolean {
	const route = routeOf(action);
	return isRead(
		action,
		[catalog.get(route)?.schema, policy.apiRoutes?.get(route)?.schema].filter(isObject),
	);
}

/** What becomes of an action that is meant for the endpoint `target`. */
export function decide(given: HermesAction, target: string, plan: Plan, policy: Policy): Step {
	const action = withoutUnsetFields(given, policy);
	const clearance = evaluatePolicy(action, policy);
	if (clearance instanceof HermesError) return { action, outcome: refusal(plan, clearance) };
	const { approvalRule, message: reason, isAllowed } = clearance;
	const judged = { reason, isAllowed, isRead: readsOnly(action, policy) };
	if (approvalRule && mustHold(action, target)) {
		return {
			...judged,
			action,
			outcome: refusalOutcome(approvalRequired(action, approvalRule, reason)),
		};
	}
	const sent = asSent(action, target, approvalRule !== undefined);
	if (isLocalOnly(plan)) return { action: sent, outcome: { status: 'valid' } };
	const { endpoint, body } = policy.router.route(sent, target);
	return {
		...judged,
		action: sent,
		approvalRule,
		request: { method: 'POST', path: endpoint, endpoint, body },
	};
}

function judge(action: HermesAction, plan: Plan): Step {
	const target = plan.endpoint === ASK_AND_RUN ? ENDPOINTS.approvals : plan.endpoint;
	const under = (policy: Policy | HermesError): Step =>
		policy instanceof HermesError
			? { action, outcome: refusalOutcome(policy) }
			: decide(action, target, plan, policy);
	// Asked for when the action's turn comes: waiting here would let later items overtake it.
	const later: Step = { action, reconsider: (apiRoutes) => under(policyOf(plan, apiRoutes)) };
	if (!plan.run.isVersion1 && !isLocalOnly(plan)) return later;

	const policy = policyOf(plan);
	const step = under(policy);
	const isRefused = step.outcome && step.outcome.status !== 'approval_required';
	const isFinal = isRefused || isLocalOnly(plan) || plan.isToolCall;
	return isFinal || !needsApiLabels(action, policy as Policy) ? step : later;
}

/** preSend: applies the lists, the data schemas, the rules and the approval mode, and routes what may go. */
export async function applyPolicy(request: IHttpRequestOptions): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	plan.steps = plan.steps.map((step) => (step.action ? judge(step.action, plan) : step));
	if (plan.offersRoutes)
		plan.steps = plan.steps.map((step) => withRouteChoices(step, plan, isLocalOnly(plan)));
	return request;
}
