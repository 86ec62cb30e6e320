import { now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { notLeased } from './leases';
import { insertRow } from './rows';

/** A run that may still be active in the agent, which cannot list them. */
export type RunRow = {
	/** The run's session id. */
	id: string;
	task_id: string;
	/** Null once its turn has ended, and it only remains to stop it. */
	token_hash: string | null;
	/** Null until the agent has accepted it. */
	run_id: string | null;
	/** The agent had shown that it has the gateway's tools before this run began. */
	has_tools: 0 | 1 | null;
	due_at: number;
	expires_at: number;
};

const DUE = `due_at <= ? AND ${notLeased('turn', 'agent_runs.task_id')}`;

export async function hasDueRun(reader: Reader): Promise<boolean> {
	return !!(await first(reader, `SELECT id FROM agent_runs WHERE ${DUE} LIMIT 1`, now()));
}

export async function addRun(tx: Transaction, run: RunRow): Promise<void> {
	await insertRow(tx, 'agent_runs', run);
}

/** Also if its turn has ended or its row has gone meanwhile, so that it gets stopped. */
export async function confirmRun(tx: Transaction, run: RunRow, run_id: string): Promise<void> {
	const text = `INSERT INTO agent_runs (id, task_id, run_id, due_at, expires_at) VALUES (?, ?, ?, 0, ?)
		ON CONFLICT (id) DO UPDATE SET run_id = excluded.run_id, due_at = 0`;
	await tx.run(text, run.id, run.task_id, run_id, run.expires_at);
}

/** A run that is not confirmed stays due as it was, since there is no id to stop it by yet. */
export async function closeTurns(tx: Transaction, taskId: string): Promise<void> {
	const text = `UPDATE agent_runs SET token_hash = NULL,
		due_at = CASE WHEN run_id IS NULL THEN due_at ELSE 0 END
		WHERE task_id = ? AND token_hash IS NOT NULL`;
	await tx.run(text, taskId);
}

/** Gives the runs that are due a call, and makes them due again after `everyMs`. */
export async function takeDueRuns(tx: Transaction, everyMs: number): Promise<RunRow[]> {
	const at = now();
	// Its start was never confirmed, so there is no id to stop it by. Its task is due again.
	await tx.run(`DELETE FROM agent_runs WHERE run_id IS NULL AND ${DUE}`, at);
	const text = `UPDATE agent_runs SET due_at = ? WHERE run_id IS NOT NULL AND ${DUE} RETURNING *`;
	return tx.all<RunRow>(text, at + everyMs, at);
}

export async function pollRunsNow(tx: Transaction): Promise<void> {
	await tx.run('UPDATE agent_runs SET due_at = 0 WHERE run_id IS NOT NULL AND due_at > ?', now());
}

export async function removeRun(tx: Transaction, { id }: RunRow): Promise<void> {
	await tx.run('DELETE FROM agent_runs WHERE id = ?', id);
}
