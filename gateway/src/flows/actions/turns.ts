// Actions that write and share a looked-up record take turns, from lookup to outcome. Otherwise three
// full refunds of one order would each find that nothing has been refunded yet.
import { setTimeout as sleep } from 'node:timers/promises';
import { canonicalJson, sha256, type JsonObject } from '../../../../core/json';
import { foldText } from '../../../../core/rules/values';
import { monotonic } from '../../platform/clock';
import type { Reader } from '../../platform/database/database';
import { findLastTurn, type Turn } from '../../records/turns';

/** Below the 30 seconds that the node waits for an answer. */
export const LONGEST_WAIT_MS = 20_000;
const LOOK_MS = 50;

/** A service may well take 7, "7" and "#07" for one record, and a needless turn does no harm. */
export function recordOf(route: string, data: JsonObject): string {
	const folded = foldText(canonicalJson(data)).replace(/[^\p{L}\p{N}]|(?<!\d)0+/gu, '');
	return sha256(`${route} ${folded}`).slice(0, 32);
}

/** Waits until no action runs on the record, in any gateway. Gives nothing once the deadline has passed. */
export async function awaitTurn(
	reader: Reader,
	record: string,
	deadline: number,
): Promise<Turn | undefined> {
	for (; monotonic() < deadline; await sleep(LOOK_MS)) {
		const last = await findLastTurn(reader, record);
		if (last?.status !== 'running') return { record, after: last?.id };
	}
	return undefined;
}

const lastInLine = new Map<string, Promise<unknown>>();

/** A line within this process, so that those who wait do not all look the record up for one to win. */
export function inLine<T>(records: string[], work: () => Promise<T>): Promise<T> {
	const ahead = Promise.allSettled(records.map((record) => lastInLine.get(record)));
	const own = Promise.race([ahead, sleep(LONGEST_WAIT_MS, undefined, { ref: false })]).then(work);
	for (const record of records) lastInLine.set(record, own);
	return own.finally(() => {
		for (const record of records) if (lastInLine.get(record) === own) lastInLine.delete(record);
	});
}
