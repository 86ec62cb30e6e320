import { setImmediate } from 'node:timers/promises';
import type { HermesAction } from '../../../../core/action';
import type { Reader } from '../../platform/database/database';
import { environmentOfOwner } from '../../policy/caller';
import { isBatchId } from '../batches';
import type { ExecutionRow } from '../executions/row';
import { bytesOf, listOfValues, readChunk, readPage, type Page } from '../pages';
import { isFound, linesIn, readSearch } from '../../platform/searchText';
import { APPROVALS } from './read';
import type { ApprovalRow } from './row';

// What the inbox lists.

/** Enough of a waiting request to filter, count and page by. */
export type WaitingEntry = Pick<ApprovalRow, 'id' | 'requester' | 'route' | 'batch_id'>;

export type RepeatedRequest = Pick<
	ApprovalRow,
	'id' | 'requester' | 'status' | 'content_key' | 'edited_content_key' | 'created_at'
> & {
	execution_status: ExecutionRow['status'] | null;
};

/** Newest first. */
export function listWaiting(reader: Reader): Promise<WaitingEntry[]> {
	return reader.all(
		"SELECT id, requester, route, batch_id FROM approvals WHERE status = 'pending' ORDER BY id DESC",
	);
}

const SEARCHED = ['title', 'action', 'edited_data', 'facts', 'edited_facts'] as const;
type Searched = Pick<ApprovalRow, 'id' | 'batch_id' | 'route' | (typeof SEARCHED)[number]>;

function linesOf({ route, title, action, edited_data, facts, edited_facts }: Searched): string[] {
	const { data, context, correlation_id, idempotency_key } = JSON.parse(action) as HermesAction;
	return linesIn([
		[route, title, context, correlation_id, idempotency_key],
		edited_data ? JSON.parse(edited_data) : data,
		JSON.parse(edited_facts ?? facts ?? 'null'),
	]);
}

/** The ids of the waiting requests that a person's search finds. It does not wait for Activity's index. */
export async function searchWaiting(reader: Reader, typed: string): Promise<Set<string>> {
	const search = readSearch(typed);
	const found = new Set<string>();
	const columns = `id, batch_id, route, ${SEARCHED.join()}`;
	const table = { name: 'approvals', columns, bytes: bytesOf(...SEARCHED) };
	for (let after = '', hasMore = true; search && hasMore; await setImmediate()) {
		const where = "status = 'pending' AND id > ?";
		const selection = { where, values: [after], order: 'id', limit: 256 };
		const chunk = await readChunk<Searched>(reader, table, selection);
		for (const row of chunk.rows)
			if (isFound(search, [row.id, row.batch_id], linesOf(row))) found.add(row.id);
		[after, hasMore] = [chunk.rows.at(-1)?.id ?? '', chunk.hasMore];
	}
	return found;
}

/** A part at a time, since the payloads together may not fit in memory. */
export async function* inParts(reader: Reader, ids: string[]): AsyncGenerator<ApprovalRow[]> {
	for (let start = 0; start < ids.length; start += 256) {
		for (let wanted = ids.slice(start, start + 256); wanted.length > 0; ) {
			const [places, values] = listOfValues(wanted);
			const { rows, hasMore } = await readChunk<ApprovalRow>(reader, APPROVALS, {
				where: `id IN ${places}`,
				values,
				order: 'id',
				limit: wanted.length,
			});
			yield rows;
			const last = rows.at(-1)?.id ?? '';
			wanted = hasMore ? wanted.filter((id) => id > last) : [];
		}
	}
}

/** Loads them all at once, so it is for no more ids than fit on one page. */
export async function findApprovals(reader: Reader, ids: string[]): Promise<ApprovalRow[]> {
	const found = new Map<string, ApprovalRow>();
	for await (const rows of inParts(reader, ids)) for (const row of rows) found.set(row.id, row);
	return ids.flatMap((id) => found.get(id) ?? []);
}

/** How much of a batch is stored, so that it can be kept to what one page can hold. */
export async function measureBatch(
	reader: Reader,
	batchId: string,
): Promise<{ count: number; bytes: number }> {
	const text = `SELECT count(*) AS count, coalesce(sum(${bytesOf('action', 'facts')}), 0) AS bytes FROM approvals WHERE batch_id = ?`;
	return (await reader.all<{ count: number; bytes: number }>(text, batchId))[0];
}

/** The requests of a batch in their order, or the one request that has the id. */
export async function requestsUnder(reader: Reader, id: string): Promise<ApprovalRow[]> {
	const where = isBatchId(id) ? 'batch_id = ? ORDER BY batch_position, id' : 'id = ?';
	return reader.all(`SELECT ${APPROVALS.columns} FROM approvals WHERE ${where}`, id);
}

/** The requests that are approved, and that nothing has acted on yet. */
export function pageOfUnused(
	reader: Reader,
	cursor: string,
	limit: number,
): Promise<Page<ApprovalRow>> {
	const unused =
		"status = ? AND execution_id IS NULL AND (coalesce(on_approval, '') <> 'report' OR is_held = 1)";
	return readPage<ApprovalRow>(
		reader,
		APPROVALS,
		{ [unused]: 'approved', 'id < ?': cursor },
		limit,
	);
}

const contentKeysOf = ({
	content_key,
	edited_content_key,
}: RepeatedRequest | ApprovalRow): string[] =>
	edited_content_key ? [content_key, edited_content_key] : [content_key];

/** The same action in another environment is no repeat. */
const versionsOf = (request: RepeatedRequest | ApprovalRow): string[] =>
	contentKeysOf(request).map((key) => `${key} ${environmentOfOwner(request.requester)}`);

/** Of several repeats, one that ran matters most, and then one that still may. */
function weightOf({ status, execution_status }: RepeatedRequest): number {
	if (execution_status) return execution_status === 'failed' ? 0 : 3;
	return status === 'approved' ? 2 : Number(status === 'pending');
}

/** For each request, another with the same action, as either was asked for or edited. */
export async function findRepeats(
	reader: Reader,
	approvals: ApprovalRow[],
): Promise<Map<string, RepeatedRequest>> {
	const [places, values] = listOfValues([...new Set(approvals.flatMap(contentKeysOf))]);
	const text = `SELECT a.id, a.requester, a.status, a.content_key, a.edited_content_key, a.created_at, e.status AS execution_status
		FROM approvals a LEFT JOIN executions e ON e.id = a.execution_id
		WHERE a.content_key IN ${places} OR a.edited_content_key IN ${places}`;
	const found = await reader.all<RepeatedRequest>(text, ...values, ...values);
	const byWeight = (one: RepeatedRequest, other: RepeatedRequest): number =>
		weightOf(other) - weightOf(one) || other.created_at - one.created_at;
	// Two for each action are enough, since only one of them can be the request itself.
	const best = new Map<string, RepeatedRequest[]>();
	for (const repeat of found.sort(byWeight))
		for (const version of versionsOf(repeat))
			best.set(version, [...(best.get(version) ?? []), repeat].slice(0, 2));
	return new Map(
		approvals.flatMap((approval) => {
			const others = versionsOf(approval).flatMap((version) => best.get(version) ?? []);
			const [repeat] = others.filter(({ id }) => id !== approval.id).sort(byWeight);
			return repeat ? [[approval.id, repeat] as const] : [];
		}),
	);
}
