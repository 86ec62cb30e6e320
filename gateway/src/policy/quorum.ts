import { foldName } from '../../../core/action';
import type { Rule } from './schema';

export type Shortfall = { rule: string; approvals: number; from: string[] | null };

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
