import { now } from '../platform/clock';
import type { Reader, Transaction } from '../platform/database/database';

/** Each count reads only the rows that it counts. */
const COUNTED = {
	approvals_pending: "approvals WHERE status = 'pending'",
	executions_running: "executions WHERE status = 'running'",
	executions_unknown: "executions WHERE status = 'unknown'",
	outbox_messages: 'outbox',
	paused: 'pauses',
	paused_after_restore: "pauses WHERE reason = 'restore'",
};
const COUNT_ALL = `SELECT ${Object.entries(COUNTED)
	.map(([name, rows]) => `(SELECT count(*) FROM ${rows}) AS ${name}`)
	.join()}`;

export type OpenCounts = Record<keyof typeof COUNTED, number>;

export async function countOpenRecords(reader: Reader): Promise<OpenCounts> {
	return (await reader.all<OpenCounts>(COUNT_ALL))[0];
}

/** A write that changes nothing of note, to learn whether writes work. */
export async function writeProbe(tx: Transaction): Promise<void> {
	const text =
		'INSERT INTO write_probe (id, at) VALUES (1, ?) ON CONFLICT (id) DO UPDATE SET at = excluded.at';
	await tx.run(text, now());
}
