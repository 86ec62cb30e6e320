import { foldName } from '../../../core/action';
import type { Gateway } from '../gateway';
import { judge } from '../policy/judge';
import type { Rule } from '../policy/schema';
import { approvedAction, requestedAction, requesterOf, type ApprovalRow } from './record';

export type Shortfall = { rule: string; approvals: number; from: string[] | null };

export function votersOf(approval: ApprovalRow): string[] {
	return JSON.parse(approval.votes) as string[];
}

/** Also those on the request as it was made, so that an edit is no way round a quorum. */
export function demandsOn(gateway: Gateway, approval: ApprovalRow): Rule[] {
	const actions = [
		requestedAction(approval),
		...(approval.edited_data ? [approvedAction(approval)] : []),
	];
	return [
		...new Set(actions.flatMap((action) => judge(gateway, requesterOf(approval), action).demands)),
	];
}

export function counts({ approvers }: Rule, name: string): boolean {
	return approvers?.includes(foldName(name)) ?? true;
}

/** What the rules still ask for, beyond the approvals given so far. */
export function shortfalls(demands: Rule[], voters: string[]): Shortfall[] {
	const given = voters.map(foldName);
	return demands
		.map((demand) => ({
			rule: demand.name,
			approvals: (demand.quorum ?? 1) - given.filter((name) => counts(demand, name)).length,
			from: demand.approvers?.filter((name) => !given.includes(name)) ?? null,
		}))
		.filter(({ approvals }) => approvals > 0);
}
