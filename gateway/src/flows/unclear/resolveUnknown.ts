import { setTimeout as sleep } from 'node:timers/promises';
import { HermesError } from '../../../../core/error';
import { monotonic } from '../../platform/clock';
import { won, type Reader } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { getExecution } from '../../records/executions/read';
import type { ExecutionRow } from '../../records/executions/row';
import { resolveExecution, stopSettling } from '../../records/executions/transitions';
import { isLeased } from '../../records/leases';
import { done, notDone } from '../../services/outcome';
import type { Gateway } from '../gateway';

export type Resolution = { outcome: 'done' | 'not_done'; comment?: string };

/** Longer than a provider has to answer by default. */
const LONGEST_WAIT_MS = 25_000;

async function getUnknown(reader: Reader, approver: Caller, id: string): Promise<ExecutionRow> {
	const execution = await getExecution(reader, approver, id);
	if (execution.status === 'unknown') return execution;
	throw new HermesError('ALREADY_DECIDED', `This execution is ${execution.status}, not unknown.`);
}

/** A repeat that is on its way could still take effect, after the key had been freed for another. */
async function endAsking({ db }: Gateway, approver: Caller, id: string): Promise<void> {
	await db.transaction(async (tx) =>
		won(await stopSettling(tx, await getUnknown(tx, approver, id))),
	);
	for (
		const deadline = monotonic() + LONGEST_WAIT_MS;
		await isLeased(db, 'settle', id);
		await sleep(100)
	) {
		if (monotonic() < deadline) continue;
		const message =
			'The gateway has stopped asking the provider, but its last call is still open. Try again in a moment.';
		throw new HermesError('REQUEST_IN_PROGRESS', message, { retry_after: 5 });
	}
}

/** A person's word on an unknown outcome, which ends the asking. "Not done" frees the key, and runs nothing. */
export async function resolveUnknown(
	gateway: Gateway,
	approver: Caller,
	id: string,
	{ outcome, comment }: Resolution,
): Promise<ExecutionRow> {
	if (outcome === 'not_done') await endAsking(gateway, approver, id);
	const word = { marked_by: approver.name, comment: comment?.trim() || null };
	const found =
		outcome === 'done'
			? done(word)
			: notDone('MARKED_NOT_DONE', `${approver.name} found that it was not done.`, word);
	return gateway.db.transaction(async (tx) =>
		won(
			await resolveExecution(tx, gateway, await getUnknown(tx, approver, id), found, approver.name),
		),
	);
}
