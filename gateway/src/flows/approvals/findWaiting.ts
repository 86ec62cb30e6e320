import { setImmediate } from 'node:timers/promises';
import { includesName } from '../../../../core/action';
import { plainName, type Caller } from '../../policy/caller';
import { mayDecide } from '../../policy/quorum';
import {
	inParts,
	listWaiting,
	searchWaiting,
	type WaitingEntry,
} from '../../records/approvals/lists';
import { demandsOn, votersOf } from '../../records/approvals/row';
import { expireApprovals } from './expire';
import type { Gateway } from '../gateway';

export type WaitingFilter = { q: string; route: string; requester: string; mine: boolean };

type Waiting = { matching: WaitingEntry[]; routes: string[]; requesters: string[] };

async function decidableBy(
	gateway: Gateway,
	{ name }: Caller,
	entries: WaitingEntry[],
): Promise<WaitingEntry[]> {
	const own = new Set<string>();
	for await (const rows of inParts(
		gateway.db,
		entries.map(({ id }) => id),
	)) {
		for (const row of rows) {
			const hasVoted = includesName(votersOf(row), name);
			if (!hasVoted && mayDecide(demandsOn(gateway, row), name)) own.add(row.id);
		}
		// Thousands of these must not hold up the actions.
		await setImmediate();
	}
	return entries.filter(({ id }) => own.has(id));
}

/** The waiting requests that pass the filter, newest first, and what there is to filter by. */
export async function findWaiting(
	gateway: Gateway,
	viewer: Caller,
	filter: WaitingFilter,
): Promise<Waiting> {
	await expireApprovals(gateway);
	const all = await listWaiting(gateway.db);
	const searched = filter.q ? await searchWaiting(gateway.db, filter.q) : undefined;
	const found = all.filter(
		({ id, route, requester }) =>
			(searched?.has(id) ?? true) &&
			(!filter.route || route === filter.route) &&
			(!filter.requester || plainName(requester) === filter.requester),
	);
	const distinct = (names: string[]): string[] => [...new Set(names)].sort();
	return {
		matching: filter.mine ? await decidableBy(gateway, viewer, found) : found,
		routes: distinct(all.map(({ route }) => route)),
		requesters: distinct(all.map(({ requester }) => plainName(requester))),
	};
}
