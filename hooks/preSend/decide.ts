import type { HermesAction } from '../../core/action';
import { ASK_AND_RUN, ENDPOINTS, isExecuteEndpoint } from '../../core/api';
import { approvalRequired } from '../../core/approval';
import { tighten } from '../../core/envelope';
import { HermesError } from '../../core/error';
import type { JsonObject } from '../../core/json';
import {
	evaluatePolicy,
	readsOnly,
	withoutUnsetFields,
	type Clearance,
	type Policy,
} from '../../core/policy';
import { checkSlips } from '../../core/rules/unmatched';
import { refused, type Ask, type Asking, type Decision, type Refused } from '../job';
import { checkHeeded, type OnRepeat } from '../onRepeat';
import type { Run } from '../run';
import { cannotWait } from '../waiting/sleep';

/** All that a decision rests on, apart from the action. `endpoint` is where the action is meant to go. */
export type Grounds = {
	run: Run;
	endpoint: string;
	policy: Policy;
	asking: Asking;
	features: JsonObject;
	isLocalOnly: boolean;
};

const CANNOT_ASK =
	'This API cannot act on an approval by itself: its capabilities lack the feature "on_approval".';

function mustHold(action: HermesAction, { endpoint, features }: Grounds): boolean {
	if (endpoint === ENDPOINTS.validate) return true;
	if (!isExecuteEndpoint(endpoint) || action.dry_run) return false;
	if (endpoint === ENDPOINTS.execute) return true;
	// An API that follows up approvals knows what became of this one. Its status is sent as it is.
	const apiKnows = !!action.approval_id && !!features.on_approval;
	return action.approval_status !== 'approved' && !apiKnows;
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

/** Context and On Repeat are added only to the body, so that no later node inherits them. */
function bodyOf(fields: JsonObject, { policy, asking, features }: Grounds): JsonObject {
	const { onRepeat = 'run' } = asking;
	const repeat: Partial<OnRepeat> = onRepeat !== 'run' && features.on_repeat ? onRepeat : {};
	return tighten({ context: policy.context, ...fields, repeat_same: repeat.repeat_same }, repeat);
}

function forApprover({ asking, features }: Grounds, reason: string | undefined): JsonObject {
	return features.review ? { title: asking.title, reason } : {};
}

/** Tells the API what to do once a person has decided. */
function followUp({ run, asking: { resumeUrl }, features }: Grounds): JsonObject {
	return {
		on_approval: run.isReview ? 'report' : 'execute',
		// The agent runs a reviewed tool with its own arguments, so an edit would be lost.
		editable: run.isReview ? !run.isTool : undefined,
		callback_url: resumeUrl,
		test_run: resumeUrl && features.review ? run.testRun : undefined,
	};
}

/** Waiting is only the default, so an API that cannot ask is no fault there. */
function asksPerson({ asking: { mode }, features }: Grounds): boolean {
	return mode === 'requestAndWait' ? !!features.on_approval : mode !== 'returnStatus';
}

function ask(action: HermesAction, clearance: Clearance, grounds: Grounds): Ask | Refused {
	const { run, features } = grounds;
	// Another server would ignore the follow-up, and the action would wait for ever.
	if (!features.on_approval)
		return refused(new HermesError('UNSUPPORTED_FEATURE', CANNOT_ASK), { action });
	if (run.isReview && !grounds.asking.resumeUrl) return refused(cannotWait(), { action });
	const { approvalRule, message, allowRule } = clearance;
	const fields = {
		...asSent(action, ENDPOINTS.approvals, true),
		...followUp(grounds),
		...forApprover(grounds, message),
		// A Human Review channel leaves it to the API's rules whether a person is needed.
		...(run.isHumanReview &&
			!!features.review && {
				requires_approval: approvalRule !== undefined,
				review: allowRule ? 'if_held' : 'unless_allowed',
			}),
	};
	const path = ENDPOINTS.approvals;
	const endpoint = run.isReview ? path : ASK_AND_RUN;
	const body = bodyOf(fields, grounds);
	const request = { method: 'POST', path, endpoint, body, isRepeatable: true } as const;
	return { kind: 'ask', action, request, rule: approvalRule ?? 'requires_approval' };
}

function follow(given: HermesAction, clearance: Clearance, grounds: Grounds): Decision {
	const { run, policy, asking, features } = grounds;
	const { approvalRule, message } = clearance;
	if (approvalRule && mustHold(given, grounds)) {
		if (asksPerson(grounds)) return ask(given, clearance, grounds);
		return refused(approvalRequired(given, approvalRule, message), { action: given });
	}
	const needsApproval = approvalRule !== undefined;
	const action = asSent(given, grounds.endpoint, needsApproval);
	if (grounds.isLocalOnly) return { kind: 'valid', action, outcome: { status: 'valid' } };
	if (run.isReview) return ask(action, clearance, grounds);

	const { endpoint, body } = policy.router.route(action, grounds.endpoint);
	const mayAsk = asksPerson(grounds) && !action.dry_run;
	// A plan is rehearsed first, and its steps are then run or asked for as a whole.
	const apiAsks = mayAsk && !!features.execute_or_ask && asking.grouping !== 'plan';
	const fields = {
		...body,
		...(apiAsks && followUp(grounds)),
		...((apiAsks || endpoint === ENDPOINTS.approvals) && forApprover(grounds, message)),
	};
	return {
		kind: 'send',
		action,
		request: { method: 'POST', path: endpoint, endpoint, body: bodyOf(fields, grounds) },
		needsApproval,
		ifHeld: mayAsk && !apiAsks ? ask(action, clearance, grounds) : undefined,
	};
}

/** What the node makes of one action. It sends nothing and reads nothing from n8n. */
export function decide(given: HermesAction, grounds: Grounds): Decision {
	const action = withoutUnsetFields(given, grounds.policy);
	const { asking, features, isLocalOnly } = grounds;
	const slip =
		checkSlips(action, grounds.policy) ??
		checkHeeded(asking.onRepeat, isLocalOnly || !!features.repeat_same);
	if (slip) return refused(slip, { action });
	const clearance = evaluatePolicy(action, grounds.policy);
	const status = grounds.endpoint === ENDPOINTS.validate ? 'invalid' : undefined;
	if (clearance instanceof HermesError) return refused(clearance, { action }, status);
	return { ...follow(action, clearance, grounds), isRead: readsOnly(action, grounds.policy) };
}
