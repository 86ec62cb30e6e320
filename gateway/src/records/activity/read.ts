import { setImmediate } from 'node:timers/promises';
import { TOOL_SERVICE, type HermesAction } from '../../../../core/action';
import { isObject } from '../../../../core/json';
import type { Database, Reader } from '../../platform/database/database';
import { hasPhrases, readSearch, type Search } from '../../platform/searchText';
import type { Facts } from '../../policy/facts';
import { findEntries, readLabel, storedLabel, type Entry } from '../audit/entries';
import { bytesOf, listOfValues, readChunk, type Page, type Table } from '../pages';
import type { ActivityRow } from './row';
import { filterWord, findByWords, linesOf, soughtBy } from './words';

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
	/** Whether `q` is also sought in the facts, which an agent may not see. */
	withFacts?: boolean;
	/** Whether a batch's last row stands for all of it, unless rows are picked by more than their time. */
	foldsBatches?: boolean;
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

const KINDS = ['route', 'requester', 'person', 'status', 'environment'] as const;

export const isFolded = (filter: ActivityFilter): boolean =>
	!!filter.foldsBatches && !filter.q?.trim() && !KINDS.some((kind) => filter[kind]);

const STANDS_FOR_BATCH =
	'(batch_id IS NULL OR seq = (SELECT max(seq) FROM activity other WHERE other.batch_id = activity.batch_id))';

async function pageByWords(
	db: Database,
	filter: ActivityFilter,
	search: Search | undefined,
	limit: number,
): Promise<Page<Activity>> {
	const labelled = (kind: (typeof KINDS)[number], value: string): string =>
		filterWord(kind, kind === 'person' ? value : storedLabel(value));
	const filters = KINDS.flatMap((kind) => (filter[kind] ? labelled(kind, filter[kind]) : []));
	const sought = soughtBy(filters, search, filter.withFacts);
	const range = await rangeOf(db, filter);
	const found = sought.length > 0 ? await findByWords(db, sought, range, limit + 1) : undefined;
	const [places, values] = listOfValues(found ?? []);
	const selection = found
		? { where: `seq IN ${places}`, values }
		: {
				where: `seq >= ? AND seq <= ?${isFolded(filter) ? ` AND ${STANDS_FOR_BATCH}` : ''}`,
				values: range,
			};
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

/** How many pages are looked through for a quotation, before the reader is asked to go on. */
const MOST_ROUNDS = 5;

/** Newest first. */
export async function pageOfActivity(
	db: Database,
	filter: ActivityFilter,
	limit: number,
): Promise<Page<Activity>> {
	const search = readSearch(filter.q ?? '');
	if (filter.q?.trim() && !search) return { data: [], next_cursor: null };
	if (!search?.phrases.length) return pageByWords(db, filter, search, limit);
	// The index has the words of a quotation, but not their order.
	for (let round = 1, { cursor } = filter; ; round++) {
		const { data, next_cursor } = await pageByWords(db, { ...filter, cursor }, search, 200);
		const found = data.filter((row) => {
			const { written, facts } = linesOf(row, [row.requested, row.action]);
			return hasPhrases(search, filter.withFacts ? [...written, ...facts] : written);
		});
		if (found.length > limit)
			return { data: found.slice(0, limit), next_cursor: String(found[limit - 1].seq) };
		if (found.length > 0 || !next_cursor || round === MOST_ROUNDS)
			return { data: found, next_cursor };
		cursor = Number(next_cursor);
	}
}

/** How many of a batch's actions have each status. */
export function countBatch(
	reader: Reader,
	batchId: string,
): Promise<Array<{ status: ActivityRow['status']; count: number }>> {
	const text =
		'SELECT status, count(*) AS count FROM activity WHERE batch_id = ? GROUP BY status ORDER BY status';
	return reader.all(text, batchId);
}

/** The action of an execution or of a review. */
export async function findActivityOf(
	reader: Reader,
	executionId: string,
	approvalId: string,
): Promise<Activity | undefined> {
	const text = 'SELECT * FROM activity WHERE execution_id = ? OR approval_id = ?';
	return (await withActions(reader, await reader.all(text, executionId, approvalId)))[0];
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
