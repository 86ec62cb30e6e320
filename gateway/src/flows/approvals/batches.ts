import { HermesError } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { MAX_ACTIONS, MAX_BYTES } from '../../../../core/limits';
import { won, type Transaction } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { measureBatch, requestsUnder } from '../../records/approvals/lists';
import { inboxUrlOf } from '../../records/approvals/row';
import { putAfter } from '../../records/approvals/upkeep';
import {
	batchIdOf,
	getBatch,
	lockBatch,
	markBatchClosed,
	openBatch,
	type BatchPlace,
	type BatchRow,
} from '../../records/batches';
import { findDueTimers, setTimer, takeTimer } from '../../records/notices';
import { expireAll } from './expire';
import type { Gateway } from '../gateway';
import { announceToApprovers, remindOrEscalate, waitingUnder } from './notify';

/** After this a batch is shown as it is, and a plan is given up. */
const OPEN_FOR_MS = 10 * 60_000;
const MOST_BYTES = 8 * MAX_BYTES;

/** Gives the id of the batch that a new request joins, or why it cannot. */
export async function joinBatch(
	tx: Transaction,
	caller: Caller,
	{ key, kind }: BatchPlace,
	title: string | null,
): Promise<string | HermesError> {
	const id = batchIdOf(caller, key);
	const batch = await lockBatch(tx, id);
	if (batch && (batch.kind !== kind || (kind === 'plan' && batch.closed_at)))
		return new HermesError(
			'VALIDATION_ERROR',
			`That ${batch.kind} takes no more requests of this kind. Use a new key.`,
		);
	const { count, bytes } = await measureBatch(tx, id);
	if (count >= MAX_ACTIONS || bytes > MOST_BYTES)
		return new HermesError(
			'INPUT_TOO_LARGE',
			`A ${kind} holds at most ${MAX_ACTIONS} requests and 8 MiB. Split the items, for example with Loop Over Items.`,
		);
	if (batch) return id;
	await openBatch(tx, { id, requester: caller.name, kind, title });
	await setTimer(tx, id, 'close', OPEN_FOR_MS);
	return id;
}

async function close(
	tx: Transaction,
	gateway: Gateway,
	batch: BatchRow,
	steps: number | undefined,
): Promise<void> {
	won(await markBatchClosed(tx, batch));
	const requests = await waitingUnder(tx, batch.id);
	if (batch.kind === 'plan') {
		// A plan with a step missing is not the one that was meant.
		if (requests.length !== steps) return expireAll(tx, gateway, await requestsUnder(tx, batch.id));
		for (const [index, step] of requests.slice(1).entries())
			await putAfter(tx, step, requests[index]);
	}
	if (requests.length > 0) await announceToApprovers(tx, gateway, batch.id, requests);
}

/** Says that all of a batch has been filed. A plan stands only if it has as many steps as were meant. */
export function closeBatch(
	gateway: Gateway,
	caller: Caller,
	key: string,
	steps?: number,
): Promise<JsonObject> {
	return gateway.db.transaction(async (tx) => {
		const id = batchIdOf(caller, key);
		const batch = (await lockBatch(tx, id)) ?? (await getBatch(tx, caller, id));
		if (!batch.closed_at) await close(tx, gateway, batch, steps);
		return {
			id,
			kind: batch.kind,
			waiting: (await waitingUnder(tx, id)).length,
			review_url: inboxUrlOf(gateway, id),
		};
	});
}

/** Reminds, escalates, and closes the batches that were left open. */
export async function runTimers(gateway: Gateway): Promise<void> {
	for (const timer of await findDueTimers(gateway.db)) {
		await gateway.db.transaction(async (tx) => {
			if (!(await takeTimer(tx, timer))) return;
			if (timer.kind !== 'close') return remindOrEscalate(tx, gateway, timer);
			const batch = await lockBatch(tx, timer.record_id);
			if (batch && !batch.closed_at) await close(tx, gateway, batch, undefined);
		});
		gateway.wake();
	}
}
