import { foldName } from '../../../core/action';
import type { Rule } from './schema';

export type Shortfall = { rule: string; approvals: number; from: string[] | null };

export function counts({ approvers }: Rule, name: string): boolean {
	return approvers?.includes(foldName(name)) ?? true;
}

export function mayDecide(demands: Rule[], name: string): boolean {
	return demands.length === 0 || demands.some((demand) => counts(demand, name));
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

/** One sentence for each rule that names someone who is not among `current`, or needs more people. */
export function missingApprovers(rules: Rule[], current: Set<string>): string[] {
	return rules.flatMap(({ name, approvers, quorum }) => {
		if (!approvers && !quorum) return [];
		const absent = approvers?.filter((person) => !current.has(person)) ?? [];
		const able = approvers ? new Set(approvers).size - new Set(absent).size : current.size;
		const names =
			absent.length > 0
				? ` It names ${absent.join(', ')}, with no invitation, sign-in or key.`
				: '';
		if (able < (quorum ?? 1))
			return [
				`The rule "${name}" lacks approvers: it needs ${quorum ?? 1} and has ${able}.${names}`,
			];
		return names ? [`The rule "${name}" can still be met.${names}`] : [];
	});
}
