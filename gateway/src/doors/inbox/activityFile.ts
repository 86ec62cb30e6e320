import { DateTime } from 'luxon';
import { isObject, leavesOf, type Json } from '../../../../core/json';
import { numberIn } from '../../../../core/rules/values';
import { zoneOf } from '../../flows/activity/activity';
import type { Gateway } from '../../flows/gateway';
import { csvOf } from '../../platform/csv';
import type { Caller } from '../../policy/caller';
import { allActivity, type Activity, type ActivityFilter } from '../../records/activity/read';
import { presentActivity } from '../words/activity';

const COLUMNS = [
	'at',
	'summary',
	'route',
	'requester',
	'environment',
	'status',
	'rule',
	'would',
	'decided_by',
	'edited',
	'data',
	'context',
	'approval_id',
	'execution_id',
	'correlation_id',
	'time_zone',
];
/** An agent can make up fields without end. The rest are still in `data` and `context`. */
const MOST_FIELDS = 100;
const LONGEST_NAME = 100;

function cellOf(value: Json | undefined): string {
	if (Array.isArray(value)) return value.map(cellOf).join(', ');
	return isObject(value) ? JSON.stringify(value) : String(value ?? '');
}

function fieldsIn({ action }: Activity): Array<[name: string, value: Json]> {
	return (['data', 'context'] as const).flatMap((part) =>
		leavesOf(action?.[part] ?? {}).map(({ path, value }): [string, Json] => [
			[part, ...path].join('.'),
			value,
		]),
	);
}

/** The fields that get a column of their own. If there are too many, numbers come first. */
async function fieldColumns({ db }: Gateway, filter: ActivityFilter): Promise<string[]> {
	const [numbers, others] = [new Set<string>(), new Set<string>()];
	for await (const rows of allActivity(db, filter))
		for (const [name, value] of rows.flatMap(fieldsIn)) {
			const names = numberIn(value) === undefined ? others : numbers;
			if (names.size < MOST_FIELDS && name.length <= LONGEST_NAME) names.add(name);
		}
	return [...new Set([...numbers, ...others])].slice(0, MOST_FIELDS).sort();
}

/** Activity as CSV, a part at a time. */
export async function* activityFile(
	gateway: Gateway,
	viewer: Caller,
	filter: ActivityFilter,
): AsyncGenerator<string> {
	// The mark tells a spreadsheet that this is UTF-8.
	yield '\ufeff';
	const zone = zoneOf(gateway);
	const fields = await fieldColumns(gateway, filter);
	const cellsOf = (row: Activity): string[] => {
		const at = DateTime.fromMillis(row.at, { zone }).toISO();
		const record: Record<string, Json> = { ...presentActivity(row, viewer), at, time_zone: zone };
		const values = new Map(fieldsIn(row));
		return [...COLUMNS.map((name) => record[name]), ...fields.map((name) => values.get(name))].map(
			cellOf,
		);
	};
	yield csvOf([[...COLUMNS, ...fields]]);
	for await (const rows of allActivity(gateway.db, filter)) yield csvOf(rows.map(cellsOf));
}
