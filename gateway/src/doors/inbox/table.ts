import { leavesOf, type Json, type Leaf } from '../../../../core/json';
import { MAX_BYTES } from '../../../../core/limits';
import type { Gateway } from '../../flows/gateway';
import { environmentOf, type Caller } from '../../policy/caller';
import { sentAs } from '../../records/approvals/present';
import {
	approvedAction,
	factsOf,
	requestedAction,
	requesterOf,
	unusedFieldsOf,
	type ApprovalRow,
} from '../../records/approvals/row';
import { gistOfData } from '../words/gist';
import { LONGEST_IN_LIST, summariesOf, warningsFor, type Summary, type Warnings } from './card';
import { differing } from './fields';

// Many requests as one table: a batch, a plan, or a selection.

/** With more, each row lists its own values. */
const MOST_COLUMNS = 14;
/** The headings come again after this many, and a browser lays out only the sections in sight. */
const SECTION_ROWS = 50;

type Column = { key: string; label: string; isContext: boolean };
type Cell = { text: string; isLiteral: boolean; onRecord?: string };
type Row = Summary &
	Warnings & {
		number: number;
		isWhole: boolean;
		/** The viewer can approve it from the table. */
		isOpen: boolean;
		cells: Map<string, Cell>;
		notes: string[];
	};
export type Table = {
	sections: Array<{ title: string; columns?: Column[]; rows: Row[] }>;
	rows: Row[];
	open: Row[];
	warned: number;
	message?: string;
};

function textFor(value: Json): string {
	return typeof value === 'string'
		? value
		: typeof value === 'boolean'
			? value
				? 'yes'
				: 'no'
			: JSON.stringify(value);
}

/** What the records hold under the same name, if that is one value and another than the new one. */
function onRecordFor({ path, value }: Leaf, facts: Leaf[]): string | undefined {
	const known = new Set(
		facts
			.filter((fact) => fact.path.length > 1 && fact.path.at(-1) === path.at(-1))
			.map((fact) => textFor(fact.value)),
	);
	const [only] = known;
	return known.size === 1 && only !== textFor(value)
		? only.slice(0, 200).toWellFormed()
		: undefined;
}

function cellsOf(approval: ApprovalRow, columns: Map<string, Column>): Map<string, Cell> {
	const { data, context = {} } = approvedAction(approval);
	const facts = leavesOf(factsOf(approval));
	const cells = new Map<string, Cell>();
	for (const values of [data, context]) {
		const isContext = values === context;
		for (const leaf of leavesOf(values)) {
			const key = JSON.stringify([isContext, leaf.path]);
			if (!columns.has(key)) columns.set(key, { key, label: leaf.path.join(' › '), isContext });
			cells.set(key, {
				text: textFor(leaf.value),
				isLiteral: typeof leaf.value !== 'string',
				onRecord: isContext ? undefined : onRecordFor(leaf, facts),
			});
		}
	}
	return cells;
}

function notesOn(gateway: Gateway, row: Summary, sharedMessage: string | undefined): string[] {
	const isWaiting = row.status === 'pending';
	const respelt = isWaiting ? JSON.stringify(sentAs(gateway, row)) : '{}';
	return [
		environmentOf(requesterOf(row)) !== 'production' && !row.batch_id && `From ${row.environment}`,
		isWaiting && row.message !== sharedMessage && row.message,
		isWaiting && row.unused_fields !== '[]' && `No effect: ${unusedFieldsOf(row).join(', ')}`,
		respelt !== '{}' && `Will be sent as: ${respelt}`,
		row.edited_data &&
			`Edited${row.edited_by ? ` by ${row.edited_by}` : ''}. It was: ${gistOfData(differing(requestedAction(row).data, approvedAction(row).data))}`,
		isWaiting &&
			(row.notYours || row.votes !== '[]') &&
			`${row.notYours ?? ''} ${row.standing}`.trim(),
		row.outcome?.tone !== 'plain' && row.outcome?.detail,
	].filter((note) => typeof note === 'string');
}

/** A plan keeps its order. Anything else gets a section for each route, so that the columns fit. */
export async function tableOf(
	gateway: Gateway,
	viewer: Caller,
	requests: ApprovalRow[],
	isPlan: boolean,
): Promise<Table> {
	const warningsOn = await warningsFor(gateway, requests);
	const messages = new Set(requests.map(({ message }) => message));
	const message = messages.size === 1 ? ([...messages][0] ?? undefined) : undefined;
	const sections: Array<{
		title: string;
		route: string;
		columns: Map<string, Column>;
		rows: Row[];
	}> = [];
	for (const [index, summary] of (await summariesOf(gateway, viewer, requests)).entries()) {
		const { route, title, status, action, edited_data, notYours } = summary;
		let section = (isPlan ? sections.slice(-1) : sections).find(
			(one) => one.route === route && one.rows.length < SECTION_ROWS,
		);
		if (!section) sections.push((section = { title, route, columns: new Map(), rows: [] }));
		// A plan has no other page on which a step could be approved.
		const isWhole =
			Math.max(action.length, edited_data?.length ?? 0) <= (isPlan ? MAX_BYTES : LONGEST_IN_LIST);
		section.rows.push({
			...summary,
			...(status === 'pending' && warningsOn(summary.id)),
			number: index + 1,
			isWhole,
			isOpen: status === 'pending' && isWhole && !notYours,
			cells: isWhole ? cellsOf(summary, section.columns) : new Map(),
			notes: notesOn(gateway, summary, message),
		});
	}
	const rows = sections.flatMap((section) => section.rows);
	const open = rows.filter(({ isOpen }) => isOpen);
	return {
		sections: sections.map(({ columns, ...section }) => ({
			...section,
			labels: columns,
			columns: columns.size <= MOST_COLUMNS ? [...columns.values()] : undefined,
		})),
		rows,
		open,
		warned: open.filter(({ hasWarning }) => hasWarning).length,
		message,
	};
}
