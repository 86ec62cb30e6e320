import { now } from '../../platform/clock';
import { first, readTogether, type Reader } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import type { Content } from '../../policy/content';
import { EXECUTIONS } from '../executions/read';
import { contextHashOf } from '../idempotency';
import {
	bytesOf,
	listOfValues,
	readChunk,
	REMOVED_AT_ONCE,
	type Page,
	type PageQuery,
	type Table,
} from '../pages';
import { getRecord, listRecords } from '../rows';
import type { ApprovalRow } from './row';

const PAUSED_SINCE = '(SELECT min(since) FROM pauses)';
const COLUMNS = `*, ${PAUSED_SINCE} AS paused_since`;
const ALL = `SELECT ${COLUMNS} FROM approvals`;
export const APPROVALS: Table = {
	name: 'approvals',
	columns: COLUMNS,
	// An approval is shown with the result of its execution.
	bytes: `${bytesOf('action', 'edited_data', 'facts', 'edited_facts', 'unused_fields', 'comment')} + coalesce(
		(SELECT ${EXECUTIONS.bytes} FROM executions WHERE executions.id = approvals.execution_id), 0)`,
};
const IN_DATE = `expires_at > coalesce(CASE WHEN status = 'approved' THEN ${PAUSED_SINCE} END, ?)`;

export function getApproval(reader: Reader, caller: Caller, id: string): Promise<ApprovalRow> {
	return getRecord<ApprovalRow>(reader, 'approvals', caller, id, COLUMNS);
}

export function findApproval(reader: Reader, id: string): Promise<ApprovalRow | undefined> {
	return first<ApprovalRow>(reader, `${ALL} WHERE id = ?`, id);
}

export function pageOfApprovals(
	reader: Reader,
	caller: Caller,
	query: PageQuery,
): Promise<Page<ApprovalRow>> {
	return listRecords<ApprovalRow>(reader, APPROVALS, caller, query);
}

export async function findApprovalByKey(
	reader: Reader,
	caller: Caller,
	key: string | null,
): Promise<ApprovalRow | undefined> {
	if (!key) return undefined;
	return readTogether(reader, `approvals of ${caller.name}`, key, async (shared, keys) => {
		const [places, values] = listOfValues(keys);
		const text = `${ALL} WHERE requester = ? AND idempotency_key IN ${places}`;
		const rows = await shared.all<ApprovalRow>(text, caller.name, ...values);
		return keys.map((wanted) => rows.find((row) => row.idempotency_key === wanted));
	});
}

/** Approvals with one of the hashes. The fingerprint finds those whose plain form has changed since. */
function having(places: string): string {
	return ['content_key', 'edited_content_key', 'fingerprint']
		.map((column) => `SELECT id, ${column} AS hash FROM approvals WHERE ${column} IN ${places}`)
		.join(' UNION ALL ');
}

async function haveApprovals(reader: Reader, hashes: string[]): Promise<boolean[]> {
	const [places, values] = listOfValues(hashes);
	const text = `SELECT DISTINCT hash FROM (${having(places)}) same`;
	const rows = await reader.all<{ hash: string }>(text, ...values, ...values, ...values);
	return hashes.map((wanted) => rows.some(({ hash }) => hash === wanted));
}

/**
 * The requester's approval in date for the same action and context, as it was asked for or edited. Of
 * several, a person's latest word counts, then one that still waits, and last one that is spent.
 * With `toShare`, only one that a second request for approval can join.
 */
export async function findApprovalFor(
	reader: Reader,
	caller: Caller,
	{ action, contentKey, fingerprint }: Content,
	toShare: boolean,
): Promise<ApprovalRow | undefined> {
	// Most actions have none, which one short read can tell for many of them.
	const reads = [...new Set([contentKey, fingerprint])].map((hash) =>
		readTogether(reader, 'approvals by hash', hash, haveApprovals),
	);
	if (!(await Promise.all(reads)).includes(true)) return undefined;
	const runsHere = "coalesce(on_approval, '') <> 'report'";
	const isUsable = toShare
		? `status IN ('pending', 'approved') AND execution_id IS NULL AND ${runsHere}`
		: `(status <> 'approved' OR ${runsHere})`;
	// The `|| ''` keeps the planner from going through all of the requester's approvals.
	const text = `${ALL} WHERE id IN (SELECT id FROM (${having('(?, ?)')}) same) AND requester || '' = ?
		AND coalesce(context_hash, '') = ? AND ${isUsable}
		AND (${IN_DATE} OR (status = 'approved' AND on_approval = 'execute' AND execution_id IS NULL))
		ORDER BY CASE WHEN execution_id IS NULL THEN 0 ELSE 1 END, coalesce(decided_at, 0) DESC, id LIMIT 1`;
	const hashes = [1, 2, 3].flatMap(() => [contentKey, fingerprint]);
	return first<ApprovalRow>(
		reader,
		text,
		...hashes,
		caller.name,
		contextHashOf(action) ?? '',
		now(),
	);
}

/** Whether it is a step of a plan, and the step before it has not completed. */
export async function isOutOfTurn(reader: Reader, { after_id }: ApprovalRow): Promise<boolean> {
	const text = `SELECT a.id FROM approvals a JOIN executions e ON e.id = a.execution_id
		WHERE a.id = ? AND e.status = 'completed'`;
	return after_id !== null && !(await first(reader, text, after_id));
}

/** Those whose `statusOf` is expired, and whose row does not say so yet. */
export async function findDueToExpire(reader: Reader): Promise<ApprovalRow[]> {
	for (const due of [
		"status = 'pending' AND expires_at <= ?",
		`status = 'approved' AND on_approval IS NULL AND expires_at <= coalesce(${PAUSED_SINCE}, ?)`,
	]) {
		const where = `execution_id IS NULL AND ${due}`;
		const selection = { where, values: [now()], order: 'expires_at', limit: 200 };
		const { rows } = await readChunk<ApprovalRow>(reader, APPROVALS, selection);
		if (rows.length > 0) return rows;
	}
	return [];
}

/**
 * In the order of approval, and with no limit, or one busy server's actions would hide the rest. A
 * step of a plan waits until the one before it has ended.
 */
export function findReadyToRun(reader: Reader): Promise<Array<{ id: string }>> {
	return reader.all(
		`SELECT id FROM approvals
		WHERE status = 'approved' AND on_approval = 'execute' AND execution_id IS NULL
		AND coalesce(retry_at, 0) <= ? AND (after_id IS NULL OR NOT EXISTS (
				SELECT 1 FROM approvals b LEFT JOIN executions e ON e.id = b.execution_id
				WHERE b.id = approvals.after_id AND coalesce(e.status, 'running') = 'running'))
			ORDER BY decided_at`,
		now(),
	);
}

/** The reviews that were approved during a pause that is over. */
export async function findDueToRelease(reader: Reader): Promise<ApprovalRow[]> {
	const where = `is_held = 1 AND ${PAUSED_SINCE} IS NULL`;
	const selection = { where, values: [], order: 'id', limit: 200 };
	return (await readChunk<ApprovalRow>(reader, APPROVALS, selection)).rows;
}

/** Counted from the expiry, because until then a rejection holds its action back. */
export function findOldClosedApprovals(
	reader: Reader,
	before: number,
): Promise<Array<{ id: string }>> {
	const text = `SELECT id FROM approvals WHERE execution_id IS NULL AND expires_at < ?
		AND (status IN ('rejected', 'expired') OR (status = 'approved' AND on_approval = 'report'))
		AND is_held IS NULL ORDER BY expires_at LIMIT ${REMOVED_AT_ONCE}`;
	return reader.all(text, before);
}

/** Without the actions, since there may be any number of them. */
export function findPartlyApproved(
	reader: Reader,
): Promise<Array<Pick<ApprovalRow, 'id' | 'votes'>>> {
	return reader.all("SELECT id, votes FROM approvals WHERE status = 'pending' AND votes <> '[]'");
}

/** What earlier test runs of the node left waiting, without the actions, which may not fit in memory. */
export function findLeftByTests(
	reader: Reader,
	caller: Caller,
	node: string,
	run: string,
): Promise<Array<Pick<ApprovalRow, 'id' | 'idempotency_key'>>> {
	const text = `SELECT id, idempotency_key FROM approvals WHERE requester = ? AND substr(test_run, 1, ?) = ? AND test_run IS NOT NULL AND test_run <> ? AND status = 'pending'`;
	return reader.all(text, caller.name, node.length + 1, `${node} `, `${node} ${run}`);
}
