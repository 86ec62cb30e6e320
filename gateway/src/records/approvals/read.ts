import type { HermesAction } from '../../../../core/action';
import { now } from '../../platform/clock';
import { first, readTogether, type Reader } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { EXECUTIONS } from '../executions/read';
import { contextHashOf, storedKey } from '../idempotency';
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
const BY_KEY = `${ALL} WHERE requester = ? AND idempotency_key`;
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

/** Approvals and executions each have their own keys, so one key can ask and then run. */
export function findApprovalByKey(
	reader: Reader,
	caller: Caller,
	action: HermesAction,
): Promise<ApprovalRow | undefined> {
	return first<ApprovalRow>(reader, `${BY_KEY} = ?`, caller.name, storedKey(action));
}

async function haveUnspent(reader: Reader, fingerprints: string[]): Promise<boolean[]> {
	const [places, values] = listOfValues(fingerprints);
	const text = `SELECT DISTINCT fingerprint FROM approvals WHERE fingerprint IN ${places} AND coalesce(execution_id, '') = ''`;
	const rows = await reader.all<{ fingerprint: string }>(text, ...values);
	return fingerprints.map((wanted) => rows.some((row) => row.fingerprint === wanted));
}

/**
 * Unspent and in date. Of several, a person's latest word counts; one that still waits comes last.
 * A yes holds only under its own context. A no, or an open question, holds the action back under any.
 */
export async function findApprovalFor(
	reader: Reader,
	caller: Caller,
	action: HermesAction,
	fingerprint: string,
): Promise<ApprovalRow | undefined> {
	// Most actions have none, which one short read can tell for many of them.
	if (!(await readTogether(reader, 'unspent approvals', fingerprint, haveUnspent)))
		return undefined;
	const text = `${ALL} WHERE fingerprint = ? AND requester = ? AND execution_id IS NULL AND ${IN_DATE}
		AND NOT (status = 'approved' AND (coalesce(on_approval, '') = 'report' OR coalesce(context_hash, '') <> ?))
		ORDER BY coalesce(decided_at, 0) DESC, CASE WHEN coalesce(context_hash, '') = ? THEN 0 ELSE 1 END, id
		LIMIT 1`;
	const context = contextHashOf(action) ?? '';
	return first<ApprovalRow>(reader, text, fingerprint, caller.name, now(), context, context);
}

/** One for the same action and context that is still to be decided, or to be run. */
export function findWaitingTwin(
	reader: Reader,
	caller: Caller,
	repeatKey: string,
): Promise<ApprovalRow | undefined> {
	const text = `${ALL} WHERE id IN (SELECT id FROM approvals WHERE repeat_key = ?
			UNION ALL SELECT id FROM approvals WHERE edited_repeat_key = ?)
		AND requester = ? AND execution_id IS NULL AND coalesce(on_approval, '') <> 'report'
		AND ((status = 'approved' AND on_approval = 'execute') OR (status IN ('pending', 'approved') AND ${IN_DATE}))
		ORDER BY id LIMIT 1`;
	return first<ApprovalRow>(reader, text, repeatKey, repeatKey, caller.name, now());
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

/** In the order of approval. A step of a plan waits until the one before it has ended. */
export function findReadyToRun(reader: Reader): Promise<Array<{ id: string }>> {
	return reader.all(
		`SELECT id FROM approvals
		WHERE status = 'approved' AND on_approval = 'execute' AND execution_id IS NULL
		AND coalesce(retry_at, 0) <= ? AND (after_id IS NULL OR NOT EXISTS (
				SELECT 1 FROM approvals b LEFT JOIN executions e ON e.id = b.execution_id
				WHERE b.id = approvals.after_id AND coalesce(e.status, 'running') = 'running'))
			ORDER BY decided_at LIMIT 100`,
		now(),
	);
}

/** Counted from the expiry, because until then a rejection holds its action back. */
export function findOldClosedApprovals(
	reader: Reader,
	before: number,
): Promise<Array<{ id: string }>> {
	const text = `SELECT id FROM approvals WHERE execution_id IS NULL AND expires_at < ?
		AND (status IN ('rejected', 'expired') OR (status = 'approved' AND on_approval = 'report'))
		ORDER BY expires_at LIMIT ${REMOVED_AT_ONCE}`;
	return reader.all(text, before);
}

/** Without the actions, since there may be any number of them. */
export function findPartlyApproved(
	reader: Reader,
): Promise<Array<Pick<ApprovalRow, 'id' | 'votes'>>> {
	return reader.all("SELECT id, votes FROM approvals WHERE status = 'pending' AND votes <> '[]'");
}

/** What earlier test runs of the node left waiting. */
export function findLeftByTests(
	reader: Reader,
	caller: Caller,
	node: string,
	run: string,
): Promise<ApprovalRow[]> {
	const text = `${ALL} WHERE requester = ? AND substr(test_run, 1, ?) = ? AND test_run IS NOT NULL AND test_run <> ? AND status = 'pending'`;
	return reader.all(text, caller.name, node.length + 1, `${node} `, `${node} ${run}`);
}
