// The hashes by which an execution or an approval is found as the first of a repeat.
import { now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { contentOf, type Content } from '../policy/content';
import { indexesOn, type Indexed, type WithIndexes } from '../policy/indexes';
import type { Rulebook } from '../policy/judge';
import { repeatKeysOf, type Match, type RepeatKeys } from '../policy/repeats';
import { approvedAction, requestedAction, type ApprovalRow } from './approvals/row';
import { listOfValues } from './pages';
import { insertRows } from './rows';

export type KeyRow = { hash: string; record_id: string; same: string; is_kept: 0 | 1 };

export function keyRowsOf(
	indexes: Indexed[],
	{ id, requester }: { id: string; requester: string },
	content: Content,
): KeyRow[] {
	// Whether a workflow performed it, and so was given all its fields, cannot be told later.
	const versions = content.whole ? [content, content.whole] : [content];
	return indexes.flatMap(({ kind, fields }) =>
		(kind === 'known' ? [] : versions).flatMap((version) => {
			const keys = repeatKeysOf(requester, version, fields);
			if (typeof keys === 'string') return [];
			const is_kept = kind === 'kept' ? 1 : 0;
			return keys.stored.map((hash): KeyRow => ({ hash, record_id: id, same: keys.same, is_kept }));
		}),
	);
}

/** After an edit, asking for the original again is a repeat too. But an invoice that was edited away was not paid. */
export function keyRowsOfApproval(
	rulebook: Rulebook,
	indexes: Indexed[],
	approval: ApprovalRow,
): KeyRow[] {
	const rows = keyRowsOf(indexes, approval, contentOf(rulebook, approvedAction(approval)));
	if (!approval.edited_data) return rows;
	const unnamed = indexes.filter(({ fields }) => fields.length === 0);
	return [...keyRowsOf(unnamed, approval, contentOf(rulebook, requestedAction(approval))), ...rows];
}

export async function storeKeys(tx: Transaction, rows: KeyRow[]): Promise<void> {
	if (rows.length === 0) return;
	const keptLast = rows.toSorted((one, other) => one.is_kept - other.is_kept);
	const distinct = [...new Map(keptLast.map((row) => [row.hash + row.record_id, row])).values()];
	const ending =
		'ON CONFLICT (hash, record_id) DO UPDATE SET is_kept = 1 WHERE excluded.is_kept > repeat_keys.is_kept';
	await insertRows(tx, 'repeat_keys', distinct, ending);
}

export async function replaceKeysOfApproval(
	tx: Transaction,
	gateway: Rulebook & WithIndexes,
	approval: ApprovalRow,
): Promise<void> {
	await tx.run('DELETE FROM repeat_keys WHERE record_id = ?', approval.id);
	await storeKeys(tx, keyRowsOfApproval(gateway, indexesOn(gateway, approval.route), approval));
}

/** Before retention removes the record. A key that is to be kept stays with its date, if the action was done. */
export async function retireKeys(tx: Transaction, id: string): Promise<void> {
	const text = `UPDATE repeat_keys SET done_at = coalesce(
			(SELECT finished_at FROM executions WHERE id = ? AND status = 'completed'),
			(SELECT decided_at FROM approvals WHERE id = ? AND status = 'approved' AND on_approval = 'report'))
		WHERE record_id = ? AND is_kept = 1 AND done_at IS NULL`;
	await tx.run(text, id, id, id);
	await tx.run('DELETE FROM repeat_keys WHERE record_id = ? AND done_at IS NULL', id);
}

export type Search = {
	/** What was done before this no longer counts. No time ends a doubt. */
	since: number;
	/** The approval that is the request's own. */
	except: string;
	withWaiting: boolean;
	/** Also reviews that follow no policy, after which a workflow may well have the gateway run the action. */
	withAllReviews: boolean;
};

/** The same before a near match, what ran before what waits, and one with no known end before the latest. */
export function findMatch(
	reader: Reader,
	{ same, sought }: RepeatKeys,
	{ since, except, withWaiting, withAllReviews }: Search,
): Promise<Match | undefined> {
	const [places, hashes] = listOfValues(sought);
	const text = `SELECT * FROM (
			SELECT coalesce(e.id, k.record_id) AS id, CASE WHEN k.same = ? THEN 1 ELSE 0 END AS is_same,
				coalesce(e.created_at, a.decided_at, a.created_at, k.done_at) AS at,
				coalesce(e.finished_at, a.decided_at, k.done_at) AS ended_at,
				CASE WHEN e.id IS NOT NULL THEN e.status
					WHEN k.done_at IS NOT NULL THEN CASE WHEN k.record_id LIKE 'exe%' THEN 'completed' ELSE 'reviewed' END
					WHEN a.on_approval = 'report' AND coalesce(a.counts_to_limits, ?) = 0 THEN NULL
					WHEN a.on_approval = 'report' AND a.status = 'approved' THEN 'reviewed'
					WHEN a.status IN ('pending', 'approved') AND ? = 1
						AND (a.expires_at > ? OR (a.status = 'approved' AND a.on_approval = 'execute')) THEN 'waiting'
				END AS status
			FROM repeat_keys k LEFT JOIN approvals a ON a.id = k.record_id
				LEFT JOIN executions e ON e.id = coalesce(a.execution_id, k.record_id)
			WHERE k.hash IN ${places} AND k.record_id <> ?) found
		WHERE status IN ('running', 'unknown', 'waiting') OR (status IN ('completed', 'reviewed') AND ended_at > ?)
		ORDER BY is_same DESC, CASE status WHEN 'waiting' THEN 2 WHEN 'running' THEN 0 WHEN 'unknown' THEN 0 ELSE 1 END,
			ended_at DESC, id DESC LIMIT 1`;
	const flags = [Number(withAllReviews), Number(withWaiting)];
	return first<Match>(reader, text, same, ...flags, now(), ...hashes, except, since);
}
