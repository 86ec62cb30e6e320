import { foldName, includesName, routeOf } from '../../../../core/action';
import { canonicalJson, type Json, type JsonObject } from '../../../../core/json';
import { comparisonsFor, type Earlier } from '../../flows/approvals/comparisons';
import { obstaclesTo } from '../../flows/approvals/obstacles';
import { stampOf } from '../../flows/approvals/shown';
import type { Gateway } from '../../flows/gateway';
import type { Caller } from '../../policy/caller';
import { lookupsFor } from '../../policy/facts';
import { specsOf } from '../../policy/judge';
import { mayDecide, shortfalls } from '../../policy/quorum';
import { stateInWords } from '../../policy/repeats';
import { findRepeats, type RepeatedRequest } from '../../records/approvals/lists';
import { sentAs } from '../../records/approvals/present';
import {
	approvedAction,
	canBeWithdrawn,
	demandsOn,
	factsOf,
	requestedAction,
	statusOf,
	unusedFieldsOf,
	type ApprovalRow,
} from '../../records/approvals/row';
import { standingVoters } from '../../records/approvers';
import { findBatch } from '../../records/batches';
import type { ExecutionRow } from '../../records/executions/row';
import { gistOfData } from '../words/gist';
import { newValueInWords } from '../words/known';
import {
	decisionInWords,
	executionsOf,
	progressOf,
	standingOfRepeat,
	votesInWords,
	type Progress,
} from '../words/progress';
import { whyHeld } from '../words/reasons';
import { titleOf } from '../words/wording';
import { changeBetween, countValues, holdsHidden, shownFields, type Field } from './fields';

/** A longer payload is left out of the list, and can be decided only on its own page. */
export const LONGEST_IN_LIST = 3000;
/** A page with more would hold up the gateway for seconds, and nobody could read it. */
export const MOST_VALUES = 10_000;

export type Summary = ApprovalRow & {
	route: string;
	title: string;
	/** The workflow's own words for it, which stand beside what the route says. */
	heading: string | null;
	gist: string;
	/** Who decided, or while it waits, what has counted and what is missing. */
	standing: string;
	outcome?: Progress;
	/** Why the viewer gets no buttons, if it waits and they get none. */
	notYours?: string;
	hasVoted: boolean;
	isUnderWay: boolean;
	seen: string;
};

/** Whether it runs, or the gateway is about to run it. */
function isUnderWay(approval: ApprovalRow, execution: ExecutionRow | undefined): boolean {
	if (execution) return execution.status === 'running';
	const { on_approval, paused_since } = approval;
	return (
		statusOf(approval) === 'approved' &&
		!!on_approval &&
		on_approval !== 'report' &&
		paused_since === null
	);
}

async function summaryWith(
	gateway: Gateway,
	viewer: Caller,
	approval: ApprovalRow,
	execution: ExecutionRow | undefined,
): Promise<Summary> {
	const action = approvedAction(approval);
	const status = statusOf(approval);
	const demands = status === 'pending' ? demandsOn(gateway, approval) : [];
	const voters = status === 'pending' ? await standingVoters(gateway.db, gateway, approval) : [];
	const hasVoted = includesName(voters, viewer.name);
	return {
		...approval,
		status,
		route: routeOf(action),
		title: titleOf(routeOf(action)),
		heading: approval.title,
		gist: gistOfData(action.data),
		standing:
			status === 'pending'
				? votesInWords(voters, shortfalls(demands, voters))
				: decisionInWords(approval),
		outcome: progressOf(approval, execution),
		notYours: hasVoted
			? 'Your approval has counted.'
			: mayDecide(demands, viewer.name)
				? undefined
				: 'This is for others to decide.',
		hasVoted,
		isUnderWay: isUnderWay(approval, execution),
		seen: stampOf(approval),
	};
}

export async function summariesOf(
	gateway: Gateway,
	viewer: Caller,
	approvals: ApprovalRow[],
): Promise<Summary[]> {
	const executions = await executionsOf(gateway.db, approvals);
	return Promise.all(
		approvals.map((approval) =>
			summaryWith(gateway, viewer, approval, executions.get(approval.execution_id ?? '')),
		),
	);
}

export type Warnings = {
	repeat?: RepeatedRequest & { state: string };
	refusal?: string;
	/** Each new recipient or account. `isUnusual` if it differs from a known one. */
	marks?: Array<{ words: string; isUnusual: boolean }>;
	/** The same action or a near match, to be shown side by side. */
	earlier?: { heading: string; before: Field[]; after: Field[] };
	hasWarning?: boolean;
};

function sideBySide(approval: ApprovalRow, earlier: Earlier | undefined): Warnings['earlier'] {
	const { data } = approvedAction(approval);
	if (!earlier?.data || canonicalJson(earlier.data) === canonicalJson(data)) return undefined;
	const isShort = JSON.stringify([earlier.data, data]).length <= 2 * LONGEST_IN_LIST;
	const shown = (one: JsonObject): Field[] =>
		shownFields(isShort ? one : { starts: gistOfData(one) });
	return {
		heading: `The other one ${stateInWords(earlier)}`,
		before: shown(earlier.data),
		after: shown(data),
	};
}

/** Gives each request's warnings by its id: repeats, new values, and what would keep it from running. */
export async function warningsFor(
	gateway: Gateway,
	approvals: ApprovalRow[],
): Promise<(id: string) => Warnings> {
	const repeats = await findRepeats(gateway.db, approvals);
	const refusals = await obstaclesTo(gateway, approvals);
	const warnings = new Map<string, Warnings>();
	for (const approval of approvals) {
		const [repeat, refusal] = [repeats.get(approval.id), refusals.get(approval.id)];
		const { newValues, earlier } = await comparisonsFor(gateway, approval);
		const other = sideBySide(approval, earlier);
		warnings.set(approval.id, {
			repeat: repeat && { ...repeat, state: standingOfRepeat(repeat) },
			refusal,
			marks: newValues.map((one) => ({ words: newValueInWords(one), isUnusual: !!one.usual })),
			earlier: other,
			hasWarning: !!(repeat ?? refusal ?? other) || newValues.some(({ usual }) => usual),
		});
	}
	return (id) => warnings.get(id) ?? {};
}

/** The facts, with a note in place of one that is missing or too long for a page. */
function shownFacts(gateway: Gateway, approval: ApprovalRow): JsonObject {
	const facts = factsOf(approval);
	const lookups = lookupsFor(gateway.config.policy, routeOf(requestedAction(approval)));
	const names = new Set([...lookups.map(({ name }) => name), ...Object.keys(facts)]);
	const shown = (fact: Json | undefined): Json =>
		fact === undefined
			? '(not found)'
			: countValues(fact) > MOST_VALUES
				? '(too long to show; the audit log has it)'
				: (fact ?? '(not looked up)');
	return Object.fromEntries([...names].map((name) => [name, shown(facts[name])]));
}

/** All that a person needs to decide. */
export async function cardOf(
	gateway: Gateway,
	viewer: Caller,
	approval: ApprovalRow,
	place: 'list' | 'page',
): Promise<Pick<Summary, 'isUnderWay'> & Record<string, unknown>> {
	const [summary] = await summariesOf(gateway, viewer, [approval]);
	const requested = requestedAction(approval);
	const { data } = approvedAction(approval);
	const isTooBig =
		place === 'page' && Math.max(countValues(requested), countValues(data)) > MOST_VALUES;
	const facts = factsOf(approval);
	const length =
		JSON.stringify({ ...requested, tool: requested.tool?.does }).length +
		JSON.stringify(facts).length;
	const isWhole = place === 'page' ? !isTooBig : length <= LONGEST_IN_LIST;
	const fields = isWhole ? shownFields(data) : [];
	const ownNames = [
		summary.route,
		requested.tool && requested.operation,
		...specsOf(gateway, summary.route).map(({ label }) => label),
	];
	const batch = approval.batch_id ? await findBatch(gateway.db, approval.batch_id) : undefined;
	return {
		...summary,
		label: requested.action,
		isLabelUnusual: !ownNames.includes(foldName(requested.action)),
		...whyHeld(approval.rule),
		...(await warningsFor(gateway, [approval]))(approval.id),
		batch,
		canBeWithdrawn:
			canBeWithdrawn(approval) && mayDecide(demandsOn(gateway, approval), viewer.name),
		isWhole,
		isTooBig,
		fields,
		// Only before it has run, since the config may have been another one then.
		sentAs: isWhole && !approval.execution_id ? shownFields(sentAs(gateway, approval)) : [],
		unused: unusedFieldsOf(approval),
		hasHidden: holdsHidden(fields),
		tool: isWhole ? shownFields(requested.tool?.does ?? {}) : [],
		context: isWhole ? shownFields(requested.context ?? {}) : [],
		facts: isWhole ? shownFields(shownFacts(gateway, approval)) : [],
		notes: isWhole ? shownFields(requested.metadata ?? {}) : [],

		change: isWhole && approval.edited_data && changeBetween(requested.data, data),
	};
}
