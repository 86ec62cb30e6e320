import { now } from '../../platform/clock';
import { first, readTogether, type Reader } from '../../platform/database/database';
import { firstIdAt } from '../../platform/ids';
import type { Caller } from '../../policy/caller';
import { notLeased } from '../leases';
import {
	bytesOf,
	listOfValues,
	REMOVED_AT_ONCE,
	type Page,
	type PageQuery,
	type Table,
} from '../pages';
import { getRecord, listRecords } from '../rows';
import type { ExecutionRow } from './row';

export type RunningBeat = { id: string; beat: number; report_by: number | null };

export const EXECUTIONS: Table = {
	name: 'executions',
	bytes: bytesOf('executions.action', 'outcome', 'notes'),
};

export function getExecution(reader: Reader, caller: Caller, id: string): Promise<ExecutionRow> {
	return getRecord<ExecutionRow>(reader, 'executions', caller, id);
}

export function findExecution(reader: Reader, id: string): Promise<ExecutionRow | undefined> {
	return first<ExecutionRow>(reader, 'SELECT * FROM executions WHERE id = ?', id);
}

export async function findExecutions(
	reader: Reader,
	ids: string[],
): Promise<Map<string, ExecutionRow>> {
	if (ids.length === 0) return new Map();
	const [places, values] = listOfValues(ids);
	const rows = await reader.all<ExecutionRow>(
		`SELECT * FROM executions WHERE id IN ${places}`,
		...values,
	);
	return new Map(rows.map((row) => [row.id, row]));
}

export function listExecutions(
	reader: Reader,
	caller: Caller,
	query: PageQuery,
): Promise<Page<ExecutionRow>> {
	return listRecords<ExecutionRow>(reader, EXECUTIONS, caller, query);
}

export async function findExecutionByKey(
	reader: Reader,
	caller: Caller,
	key: string | null,
): Promise<ExecutionRow | undefined> {
	if (!key) return undefined;
	return readTogether(reader, `executions of ${caller.name}`, key, async (shared, keys) => {
		const [places, values] = listOfValues(keys);
		const text = `SELECT * FROM executions WHERE requester = ? AND idempotency_key IN ${places}`;
		const rows = await shared.all<ExecutionRow>(text, caller.name, ...values);
		return keys.map((wanted) => rows.find((row) => row.idempotency_key === wanted));
	});
}

export function listRunning(reader: Reader): Promise<RunningBeat[]> {
	return reader.all<RunningBeat>(
		`SELECT id, alive_at AS beat, report_by FROM executions
		WHERE status = 'running' AND coalesce(report_by, 0) <= ?`,
		now(),
	);
}

/** Those that nobody is asking about. */
export function findDueToSettle(reader: Reader): Promise<Array<{ id: string }>> {
	const text = `SELECT id FROM executions WHERE settle_at <= ? AND ${notLeased('settle', 'executions.id')}
		ORDER BY settle_at LIMIT 32`;
	return reader.all(text, now());
}

/** Finished before the time, and so was the decision on any approval that they spent. */
export function findOldExecutions(
	reader: Reader,
	status: 'completed' | 'failed',
	before: number,
): Promise<Array<{ id: string }>> {
	const text = `SELECT id FROM executions e WHERE status = ? AND id < ? AND finished_at < ?
		AND NOT EXISTS (SELECT 1 FROM approvals a WHERE a.execution_id = e.id AND a.decided_at >= ?)
		ORDER BY id LIMIT ${REMOVED_AT_ONCE}`;
	return reader.all(text, status, firstIdAt('exe', before), before, before);
}
