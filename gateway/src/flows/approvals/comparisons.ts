// How a waiting request compares with what came before it.
import type { JsonObject } from '../../../../core/json';
import { nearest } from '../../../../core/text';
import { indexesOn } from '../../policy/indexes';
import { trackedValues, type KnownValue } from '../../policy/known';
import { repeatRulesFor, WITHOUT_A_KEY, type Match } from '../../policy/repeats';
import { findApproval } from '../../records/approvals/read';
import { approvedAction, statusOf, type ApprovalRow } from '../../records/approvals/row';
import { findExecution } from '../../records/executions/read';
import { executedAction } from '../../records/executions/row';
import {
	knownAmong,
	knownBeside,
	subjectOfApproval,
	type KnownRow,
} from '../../records/knownValues';
import { findRepeat } from '../actions/repeats';
import { onlyReads } from '../actions/routeRegistry';
import type { Gateway } from '../gateway';
import { asRequest } from './countVote';

/** A recipient or account that no person has approved yet, and the known one that it differs from. */
export type NewValue = KnownValue & { usual?: KnownRow };

/** The action that a request repeats. It has no `data` once retention has removed its record. */
export type Earlier = Match & { data?: JsonObject };

type Comparisons = { newValues: NewValue[]; earlier?: Earlier };

const MOST_MARKED = 10;

async function newValuesIn(gateway: Gateway, approval: ApprovalRow): Promise<NewValue[]> {
	const { route } = approval;
	const values = trackedValues(
		indexesOn(gateway, route),
		route,
		subjectOfApproval(gateway, approval),
	);
	const known = await knownAmong(gateway.db, values);
	// Each value is marked once. An entry that names its owner (`per`) sorts last, and so is the one kept.
	const fresh = values
		.filter(({ id }) => !known.has(id))
		.sort((one, other) => +!!one.per - +!!other.per);
	const marked = [...new Map(fresh.map((one) => [one.value, one])).values()].slice(0, MOST_MARKED);
	return Promise.all(
		marked.map(async (one) => {
			const others = await knownBeside(gateway.db, one);
			const like = nearest(
				one.value,
				others.map(({ value }) => value),
				3,
			);
			return { ...one, usual: one.per ? others[0] : others.find(({ value }) => value === like) };
		}),
	);
}

async function earlierThan(gateway: Gateway, approval: ApprovalRow): Promise<Earlier | undefined> {
	const action = approvedAction(approval);
	if (onlyReads(gateway, action) || action.tool?.read_only) return undefined;
	const request = asRequest(gateway, approval);
	const rules = repeatRulesFor(gateway, action, WITHOUT_A_KEY);
	const own = { id: approval.id, seesWaiting: true };
	const { match } =
		(await findRepeat(gateway.db, gateway, request, request.content, rules, own)) ?? {};
	if (!match) return undefined;
	const [execution, other] = [
		await findExecution(gateway.db, match.id),
		await findApproval(gateway.db, match.id),
	];
	return {
		...match,
		data: (execution ? executedAction(execution) : other && approvedAction(other))?.data,
	};
}

export async function comparisonsFor(
	gateway: Gateway,
	approval: ApprovalRow,
): Promise<Comparisons> {
	if (statusOf(approval) !== 'pending') return { newValues: [] };
	return {
		newValues: await newValuesIn(gateway, approval),
		earlier: await earlierThan(gateway, approval),
	};
}
