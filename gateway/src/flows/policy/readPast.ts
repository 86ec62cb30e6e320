// A new rule about repeats or known values starts from the actions that are on record.
import { setImmediate } from 'node:timers/promises';
import { isExact } from '../../../../core/patterns';
import { monotonic, now } from '../../platform/clock';
import { contentOf } from '../../policy/content';
import { indexesOfPolicy, indexId, type FieldIndex, type Indexed } from '../../policy/indexes';
import { covers } from '../../policy/proposal';
import { executedAction } from '../../records/executions/row';
import { addIndex, listIndexes, noteReadBackTo, NOTHING_READ } from '../../records/fieldIndexes';
import { learnFromPast } from '../../records/knownValues';
import {
	approvalsIn,
	executionsIn,
	startOfLatest,
	executionsWith,
	type Span,
} from '../../records/pastUse';
import { keyRowsOf, keyRowsOfApproval, storeKeys } from '../../records/repeatKeys';
import type { Gateway } from '../gateway';
import { AFTER_CHANGE_MS, BEFORE_CHANGE_MS } from './countPast';

/** Long enough for some 25,000 actions, and well below the time that a client waits. */
export const LONGEST_READING_MS = 5000;

/** Learns of the indexes that any replica has added, and of how far each has been read. */
export async function followIndexes({ db, indexes }: Gateway): Promise<void> {
	for (const stored of await listIndexes(db)) {
		const index = indexes.get(indexId(stored)) ?? stored;
		index.read_back_to = Math.min(index.read_back_to, stored.read_back_to);
		indexes.set(indexId(index), index);
	}
}

/** Says whether there was anything to enter. Nothing is entered twice. */
async function enter(gateway: Gateway, index: FieldIndex, span: Span): Promise<boolean> {
	const { db } = gateway;
	const route = isExact(index.route) ? index.route : undefined;
	const covered = <Row extends { route: string }>(rows: Row[]): Row[] =>
		rows.filter((row) => covers([index.route], row.route));
	let hasEntered = false;
	// An action with no known outcome counts as a repeat however old it is, so those are entered first.
	const sources = [
		...(span.to === NOTHING_READ ? (['running', 'unknown'] as const) : []).map((status) =>
			executionsWith(db, { ...span, from: 0 }, status),
		),
		executionsIn(db, span, route),
	];
	for (const source of index.kind === 'known' ? [] : sources)
		for await (const rows of source) {
			const keys = covered(rows).flatMap((row) =>
				keyRowsOf([index], row, contentOf(gateway, executedAction(row))),
			);
			if (keys.length === 0) continue;
			await db.transaction((tx) => storeKeys(tx, keys));
			hasEntered = true;
		}
	for await (const rows of approvalsIn(db, span, route)) {
		const approvals = covered(rows);
		if (approvals.length === 0) continue;
		await db.transaction(async (tx) => {
			if (index.kind === 'known')
				for (const approval of approvals) await learnFromPast(tx, gateway, index, approval);
			else
				await storeKeys(
					tx,
					approvals.flatMap((approval) => keyRowsOfApproval(gateway, [index], approval)),
				);
		});
		hasEntered = true;
	}
	return hasEntered;
}

async function readFurther(gateway: Gateway, index: FieldIndex): Promise<void> {
	const to = index.read_back_to;
	const from = await startOfLatest(gateway.db, to, index.kind !== 'known');
	if ((await enter(gateway, index, { from, to })) || from === 0)
		await gateway.db.transaction((tx) => noteReadBackTo(tx, index, from));
	index.read_back_to = Math.min(index.read_back_to, from);
	await setImmediate();
}

/** By index, the step that is under way, which all who need it share. */
const steps = new Map<string, Promise<void>>();

async function addOrRead(gateway: Gateway, wanted: Indexed): Promise<void> {
	const index = gateway.indexes.get(indexId(wanted));
	if (index) return readFurther(gateway, index);
	await gateway.db.transaction((tx) => addIndex(tx, wanted));
	await followIndexes(gateway);
}

function step(gateway: Gateway, wanted: Indexed): Promise<void> {
	const id = indexId(wanted);
	const running = steps.get(id) ?? addOrRead(gateway, wanted).finally(() => steps.delete(id));
	steps.set(id, running);
	return running;
}

export function isRead({ indexes }: Gateway, wanted: Indexed, since = 0): boolean {
	return (indexes.get(indexId(wanted))?.read_back_to ?? Infinity) <= since;
}

/** Adds the index if it is new, and reads it back to the time, unless `deadline` comes first. */
export async function readPast(
	gateway: Gateway,
	wanted: Indexed,
	since = 0,
	deadline = Infinity,
): Promise<void> {
	while (!isRead(gateway, wanted, since) && monotonic() < deadline) await step(gateway, wanted);
}

export function unreadIndexes(gateway: Gateway): Indexed[] {
	const all = [...indexesOfPolicy(gateway.config), ...gateway.indexes.values()];
	return all.filter((index) => !isRead(gateway, index));
}

/**
 * The job that reads on in the background. A turn after it first sees an index, it also enters what
 * this replica recorded before it knew of the index.
 */
export function pastReader(): (gateway: Gateway) => Promise<boolean> {
	const firstSeen = new Map<FieldIndex, number>();
	return async function readOn(gateway) {
		await followIndexes(gateway);
		for (const index of gateway.indexes.values()) {
			const seenAt = firstSeen.get(index) ?? monotonic();
			const isDue = monotonic() - seenAt > 900;
			const to = Math.min(now() + BEFORE_CHANGE_MS, index.added_at + AFTER_CHANGE_MS);
			if (isDue) await enter(gateway, index, { from: index.added_at - BEFORE_CHANGE_MS, to });
			firstSeen.set(index, isDue ? Infinity : seenAt);
		}
		const unread = unreadIndexes(gateway);
		for (const index of unread) await step(gateway, index);
		return unread.length > 0;
	};
}
