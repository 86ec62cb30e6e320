import type { Gateway } from '../gateway';

/** Writes down what has expired, so that lists can filter on it. */
export async function expireApprovals({ db }: Gateway): Promise<void> {
	const due = "status IN ('pending', 'approved') AND execution_id IS NULL AND expires_at <= ?";
	if ((await db.all(`SELECT id FROM approvals WHERE ${due} LIMIT 1`, Date.now())).length === 0)
		return;
	await db.transaction((tx) =>
		tx.run(`UPDATE approvals SET status = 'expired' WHERE ${due}`, Date.now()),
	);
}
