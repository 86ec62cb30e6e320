import { EACH_CUSTOMER } from './plan';

import type { Freeze } from './freeze';
import type { Told } from './load';
import { eventName, type Effect, type Lapse } from './outside';

type Action = { data: { n: number } };
export type Execution = {
	id: string;
	status: string;
	route: string;
	action: Action;
	result?: { error: { details?: { next_try?: string } } | null } | null;
};
export type Approval = { id: string; status: string; action: Action; outcome: object | null };
export type Records = { executions: Execution[]; approvals: Approval[] };

/** The cases that break each promise. */
export type Findings = Record<string, unknown[]>;

function repeats<T>(items: T[], keyOf: (item: T) => unknown): T[] {
	const seen = new Set();
	return items.filter((item) => seen.size === seen.add(keyOf(item)).size);
}

/** Compares what clients were told with what happened. It needs no records. */
export function judgeAnswers(told: Told[], effects: Effect[]): Findings {
	const done = new Set(effects.map(({ n }) => n));
	const amounts = new Map(told.map(({ n, editedAmount = 1 }) => [n, editedAmount]));
	const used = new Map<number | undefined, number>();
	const isOverLimit = ({ n, customer }: Told): boolean =>
		customer !== undefined &&
		done.has(n) &&
		(used.set(customer, (used.get(customer) ?? 0) + 1).get(customer) ?? 0) > EACH_CUSTOMER;
	return {
		'duplicate effects': repeats(effects, ({ n }) => n),
		'effects other than asked or approved': effects.filter(
			({ n, amount }) => amount !== amounts.get(n),
		),
		'effects past a limit': told.filter(isOverLimit),
		'refused by a limit, with an effect': told.filter(
			({ n, status }) => status === 'over the limit' && done.has(n),
		),
		'told completed, without an effect': told.filter(
			({ n, status }) => status === 'completed' && !done.has(n),
		),
		'told failed, with an effect': told.filter(
			({ n, status }) => status === 'failed' && done.has(n),
		),
		'rejected, with an effect': told.filter(
			({ n, approvalId, decision }) => approvalId && decision === 'reject' && done.has(n),
		),
		'unexpected answers': told.filter(({ unexpected }) => unexpected),
	};
}

export function judgeRecords(told: Told[], effects: Effect[], records: Records): Findings {
	const { executions, approvals } = records;
	const done = new Set(effects.map(({ n, key }) => `${key} ${n}`));
	const nameOf = ({ id, action }: Execution): string => `${id} ${action.data.n}`;
	const recorded = new Set(executions.map(nameOf));
	const statuses = new Map([...approvals, ...executions].map(({ id, status }) => [id, status]));
	return {
		'recorded completed, without an effect': executions.filter(
			(execution) => execution.status === 'completed' && !done.has(nameOf(execution)),
		),
		'recorded failed, with an effect': executions.filter(
			(execution) => execution.status === 'failed' && done.has(nameOf(execution)),
		),
		'effects without a record': [...done].filter((name) => !recorded.has(name)),
		'lost approvals or decisions': told.filter(
			({ approvalId, decision }) =>
				approvalId &&
				statuses.get(approvalId) !== (decision === 'approve' ? 'approved' : 'rejected'),
		),
		'lost reports': told.filter(({ reported = {} }) =>
			Object.entries(reported).some(([id, status]) => statuses.get(id) !== status),
		),
		'duplicate approvals': repeats(approvals, ({ action }) => action.data.n),
	};
}

/** What the gateway must put right by itself, given time. */
export function judgeRecovery(told: Told[], events: Set<string>, records: Records): Findings {
	const { executions, approvals } = records;
	const ended = new Set(approvals.filter(({ outcome }) => outcome).map(({ id }) => id));
	const due = [
		// A try that the gateway makes again has no event.
		...executions
			.filter(({ result }) => result?.error?.details?.next_try !== 'gateway')
			.map(({ id, status }) => eventName('execution.finished', id, status)),
		...approvals.map(({ id }) => eventName('approval.requested', id, 'pending')),
		...approvals.map(({ id, status }) => eventName('approval.decided', id, status)),
	];
	return {
		'still running': executions.filter(({ status }) => status === 'running'),
		'left to the gateway, without an outcome': told.filter(
			({ path, approvalId = '' }) => path === 'run_by_gateway' && !ended.has(approvalId),
		),
		'unknown on the API that honours keys': executions.filter(
			({ status, route }) => status === 'unknown' && route === 'keyed.write',
		),
		'lost events': due.filter((name) => !events.has(name)),
	};
}

/** How many leases each freeze made lapse. Those left by an earlier kill do not count. */
export function countLapses(freezes: Freeze[], lapses: Lapse[]): number[] {
	return freezes.map(
		({ calmSince, frozenAt, wokenAt }) =>
			lapses.filter(
				({ startedAt, lapsedAt }) =>
					startedAt >= calmSince && startedAt <= frozenAt && lapsedAt <= wokenAt,
			).length,
	);
}

/** A trial whose freezes took no lease away has not tried what they are for. */
export function judgeFreezes(freezes: Freeze[], lapses: Lapse[]): Findings {
	const counts = countLapses(freezes, lapses);
	return {
		'aimed freezes that made no lease lapse': freezes.filter(
			({ isAimed }, index) => isAimed && counts[index] === 0,
		),
	};
}

export function isClean(findings: Findings): boolean {
	return Object.values(findings).every((cases) => cases.length === 0);
}
