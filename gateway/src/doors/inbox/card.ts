import { fingerprintOf, foldName, routeOf } from '../../../../core/action';
import type { Json, JsonObject } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import type { Reader } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { lookupsFor } from '../../policy/facts';
import { specsOf } from '../../policy/judge';
import { shortfalls } from '../../policy/quorum';
import { sentAs } from '../../records/approvals/present';
import { findTwin } from '../../records/approvals/read';
import {
	approvedAction,
	demandsOn,
	factsOf,
	requestedAction,
	statusOf,
	unusedFieldsOf,
	type ApprovalRow,
} from '../../records/approvals/row';
import { standingVoters } from '../../records/approvers';
import { getExecution } from '../../records/executions/read';
import { resultOf } from '../../records/executions/row';
import { changeBetween, countValues, fieldsOf, holdsHidden } from './fields';
import { reasonFor, titleOf } from './wording';

/** A longer payload is left out of the list, and can be decided only on its own page. */
const LONGEST_IN_LIST = 3000;
/** A page with more would hold up the gateway for seconds, and nobody could read it. */
export const MOST_VALUES = 10_000;

type Progress = { tone: 'good' | 'bad' | 'warn' | 'plain'; text: string; detail?: string };
type Summary = ApprovalRow & {
	route: string;
	title: string;
	/** The workflow's own words for it, which stand beside what the route says. */
	heading: string | null;
	gist: string;
	outcome?: Progress;
};

async function progressOf(
	reader: Reader,
	viewer: Caller,
	approval: ApprovalRow,
): Promise<Progress | undefined> {
	if (!approval.execution_id) {
		const status = statusOf(approval);
		if (status === 'pending') return undefined;
		const next = approval.on_approval === 'report' ? 'Left to the workflow' : 'Not run yet';
		return { tone: 'plain', text: status === 'approved' ? next : 'Did not run' };
	}
	const execution = await getExecution(reader, viewer, approval.execution_id);
	if (!execution.outcome) return { tone: 'plain', text: 'Running' };
	const { status, error } = resultOf(execution);
	if (status === 'completed') return { tone: 'good', text: 'Done' };
	return status === 'unknown'
		? { tone: 'warn', text: 'May or may not have run', detail: error?.message }
		: { tone: 'bad', text: 'Failed', detail: error?.message };
}

export async function summaryOf(
	reader: Reader,
	viewer: Caller,
	approval: ApprovalRow,
): Promise<Summary> {
	const action = approvedAction(approval);
	const route = routeOf(action);
	// Only to tell rows apart, where nothing can be approved.
	const words = Object.values(action.data)
		.flat()
		.filter((value) => typeof value === 'string');
	const gist = words.join(' · ').slice(0, 120).replace(/\s+/g, ' ');
	const outcome = await progressOf(reader, viewer, approval);
	return {
		...approval,
		status: statusOf(approval),
		route,
		title: titleOf(route),
		heading: approval.title,
		gist,
		outcome,
	};
}

/** With a word for each lookup that gave nothing, or too much for a page. */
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
): Promise<object> {
	const reader = gateway.db;
	const voters = await standingVoters(reader, gateway, approval);
	const summary = await summaryOf(reader, viewer, approval);
	const requested = requestedAction(approval);
	const { data } = approvedAction(approval);
	const isTooBig =
		place === 'page' && Math.max(countValues(requested), countValues(data)) > MOST_VALUES;
	const facts = factsOf(approval);
	const length = approval.action.length + JSON.stringify(facts).length;
	const isWhole = place === 'page' ? !isTooBig : length <= LONGEST_IN_LIST;
	const fields = isWhole ? fieldsOf(data) : [];
	const ownNames = [summary.route, ...specsOf(gateway, summary.route).map(({ label }) => label)];
	const twin = await findTwin(reader, approval);
	return {
		...summary,
		label: requested.action,
		isLabelUnusual: !ownNames.includes(foldName(requested.action)),
		reason: reasonFor(approval.rule),
		voters,
		needs: summary.status === 'pending' ? shortfalls(demandsOn(gateway, approval), voters) : [],
		seen: fingerprintOf(approvedAction(approval)),
		isWhole,
		isTooBig,
		fields,
		// Only before it has run, since the config may have been another one then.
		sentAs: isWhole && !approval.execution_id ? fieldsOf(sentAs(gateway, approval)) : [],
		unused: unusedFieldsOf(approval),
		hasHidden: holdsHidden(fields),
		context: isWhole ? fieldsOf(requested.context ?? {}) : [],
		facts: isWhole ? fieldsOf(shownFacts(gateway, approval)) : [],
		notes: isWhole ? fieldsOf(requested.metadata ?? {}) : [],
		twin: twin && (await summaryOf(reader, viewer, twin)),
		change: isWhole && approval.edited_data && changeBetween(requested.data, data),
	};
}
