import { routeOf, type HermesAction } from './action';
import { HermesError, ruleError } from './error';

/** Names what makes an action sensitive apart from any list, if anything does. */
export function sensitivityOf(action: HermesAction, isSensitive: boolean): string | undefined {
	if (isSensitive) return `catalog: ${routeOf(action)}`;
	const level = action.safety_level;
	return level === 'high' || level === 'critical' ? `safety_level: ${level}` : undefined;
}

/** `why` is what the rule's author wants the agent and the approver to be told. */
export function approvalRequired(
	action: HermesAction,
	rule: string,
	why?: string | null,
): HermesError {
	const message = `Action "${action.action}" requires approval before execution.`;
	return ruleError('APPROVAL_REQUIRED', message, { action: action.action, rule }, why);
}

export function checkNotRejected(action: HermesAction): HermesError | undefined {
	if (action.approval_status !== 'rejected') return undefined;
	const details = { action: action.action, rule: 'approval_status: rejected' };
	return new HermesError('APPROVAL_REJECTED', `Action "${action.action}" was rejected.`, details);
}

export function planStopped(cause = 'an earlier step of its plan did not complete.'): HermesError {
	return new HermesError('PLAN_STOPPED', `This step did not run, because ${cause}`);
}
