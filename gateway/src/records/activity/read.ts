import { setImmediate } from 'node:timers/promises';
import { TOOL_SERVICE, type HermesAction } from '../../../../core/action';
import { isObject } from '../../../../core/json';
import type { Database, Reader } from '../../platform/database/database';
import type { Facts } from '../../policy/facts';
import { findEntries, readLabel, storedLabel, type Entry } from '../audit/entries';
import { bytesOf, listOfValues, readChunk, type Page, type Table } from '../pages';
import type { ActivityRow } from './row';
import { filterWord, findByWords, wordsOf } from './words';
export type ActivityFilter = {
	q?: string;
	route?: string;
	requester?: string;
	person?: string;
	status?: string;
	environment?: string;
	/** From this time, and before `to`. */
	from?: number;
	to?: number;
	/** Only rows before this one. */
	cursor?: number;
};

/** With the action as it was first asked for, and as it last stood. Each is missing once it has been purged. */
export type Activity = ActivityRow & {
	requested?: StoredAction;
	action?: StoredAction;
	firstEntry?: Pick<Entry, 'type' | 'facts'>;
};
type StoredAction = HermesAction & { facts?: Facts };

const ROWS: Table = {
	name: 'activity',
	key: 'seq',
	bytes: `coalesce((SELECT sum(${bytesOf('payload')}) FROM audit_entries e WHERE e.seq IN (activity.seq, activity.payload_seq)), 0)`,
};

/** Times and rows are in the same order, give or take what was in flight together. */
async function rangeOf(
	reader: Reader,
	{ from, to, cursor }: ActivityFilter,
): Promise<[number, number]> {
	const edge = async (text: string, ...values: number[]): Promise<number | null> =>
		(await reader.all<{ seq: number | null }>(text, ...values))[0].seq;
	const lowest =
		from === undefined
			? 0
			: await edge(
					'SELECT min(seq) AS seq FROM (SELECT seq FROM activity WHERE at >= ? ORDER BY at LIMIT 1000) near',
					from,
				);
	const highest =
		to === undefined
			? await edge('SELECT max(seq) AS seq FROM activity')
			: await edge(
					'SELECT max(seq) AS seq FROM (SELECT seq FROM activity WHERE at < ? ORDER BY at DESC LIMIT 1000) near',
					to,
				);
	return lowest === null || highest === null
		? [1, 0]
		: [lowest, Math.min(highest, (cursor ?? Infinity) - 1)];
}

async function withActions(reader: Reader, rows: ActivityRow[]): Promise<Activity[]> {
	const entries = await findEntries(reader, [
		...new Set(rows.flatMap(({ seq, payload_seq }) => [seq, payload_seq])),
	]);
	const actions = new Map(
		entries.flatMap(({ seq, payload }) =>
			isObject(payload) && isObject(payload.data) ? [[seq, payload as StoredAction]] : [],
		),
	);
	const summaries = new Map(entries.map(({ seq, type, facts }) => [seq, { type, facts }]));
	return rows.map((row) => ({
		...row,
		requester: readLabel(row.requester),
		route: readLabel(row.route),
		correlation_id: row.correlation_id && readLabel(row.correlation_id),
		firstEntry: summaries.get(row.seq),
		requested: actions.get(row.seq),
		action: actions.get(row.payload_seq),
	}));
}

/** Newest first. */
export async function pageOfActivity(
	db: Database,
	filter: ActivityFilter,
	limit: number,
): Promise<Page<Activity>> {
	const kinds = ['route', 'requester', 'person', 'status', 'environment'] as const;
	const labelled = (kind: (typeof kinds)[number], value: string): string =>
		filterWord(kind, kind === 'person' ? value : storedLabel(value));
	const typed = wordsOf(filter.q ?? '').slice(0, 30);
	if (filter.q?.trim() && typed.length === 0) return { data: [], next_cursor: null };
	const words = [
		...typed,
		...kinds.flatMap((kind) => (filter[kind] ? labelled(kind, filter[kind]) : [])),
	];
	const range = await rangeOf(db, filter);
	const found = words.length > 0 ? await findByWords(db, words, range, limit + 1) : undefined;
	const [places, values] = listOfValues(found ?? []);
	const selection = found
		? { where: `seq IN ${places}`, values }
		: { where: 'seq >= ? AND seq <= ?', values: range };
	const { rows, hasMore } = await readChunk<ActivityRow>(db, ROWS, {
		...selection,
		order: 'seq DESC',
		limit,
	});
	const { from = 0, to = Infinity, requester } = filter;
	const own = rows.filter(
		(row) =>
			row.at >= from && row.at < to && (!requester || row.requester === storedLabel(requester)),
	);
	return {
		data: await withActions(db, own),
		next_cursor: hasMore ? String(rows[rows.length - 1].seq) : null,
	};
}

/** All that match, a page at a time. */
export async function* allActivity(
	db: Database,
	filter: ActivityFilter,
): AsyncGenerator<Activity[]> {
	for (
		let page = await pageOfActivity(db, filter, 200);
		;
		page = await pageOfActivity(db, { ...filter, cursor: Number(page.next_cursor) }, 200)
	) {
		yield page.data;
		if (!page.next_cursor) return;
		await setImmediate();
	}
}

/** Every row, oldest first. */
export async function* activityInOrder(reader: Reader): AsyncGenerator<Activity> {
	for (let after = 0, hasMore = true; hasMore; ) {
		const selection = { where: 'seq > ?', values: [after], order: 'seq', limit: 200 };
		const chunk = await readChunk<ActivityRow>(reader, ROWS, selection);
		yield* await withActions(reader, chunk.rows);
		[after, hasMore] = [chunk.rows.at(-1)?.seq ?? 0, chunk.hasMore];
	}
}

export async function findActivity(reader: Reader, seq: number): Promise<Activity | undefined> {
	return (
		await withActions(
			reader,
			await reader.all<ActivityRow>('SELECT * FROM activity WHERE seq = ?', seq),
		)
	)[0];
}

/** The latest that a person decided. */
export async function latestDecided(
	reader: Reader,
	since: number,
	limit: number,
): Promise<Activity[]> {
	const selection = {
		where: 'waited_ms IS NOT NULL AND at >= ?',
		values: [since],
		order: 'at DESC',
		limit,
	};
	return withActions(reader, (await readChunk<ActivityRow>(reader, ROWS, selection)).rows);
}

/** The tools of agents that were called among the latest actions. */
export async function latestToolRoutes(reader: Reader): Promise<string[]> {
	const text = `SELECT DISTINCT route FROM (SELECT route FROM activity ORDER BY seq DESC LIMIT 20000) latest
		WHERE substr(route, 1, ${TOOL_SERVICE.length + 1}) = ? LIMIT 100`;
	return (await reader.all<{ route: string }>(text, `${TOOL_SERVICE}.`)).map(({ route }) =>
		readLabel(route),
	);
}
