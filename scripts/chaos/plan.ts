import { createHash } from 'node:crypto';

/** Each has a key and a subscription of its own, since one subscription gets one event at a time. */
export const AGENTS = 16;

export type Planned = {
	n: number;
	/** With `guarded` the client calls the plain API itself, on a reservation. */
	api: 'plain' | 'keyed' | 'guarded';
	path: 'direct' | 'run_by_gateway' | 'spent_by_client';
	decision: 'approve' | 'reject';
	/** Whose limit it counts against, if anyone's. */
	customer?: number;
	/** It is sent a second time: if guarded as it was, and else under a new key and most often in other words. */
	isRepeated: boolean;
	/** What the approver puts in place of the amount 1. */
	editedAmount?: number;
	/** The client runs it and never says so. */
	isUnreported?: boolean;
};

/** About ten neighbouring actions have each customer, so they race for this much room. */
export const EACH_CUSTOMER = 6;

/** From 0 up to 1. It depends on the seed and the question alone, not on the order of asking. */
export function chance(seed: number, ...question: Array<string | number>): number {
	return (
		createHash('sha256')
			.update([seed, ...question].join())
			.digest()
			.readUInt32BE() /
		2 ** 32
	);
}

export function planAction(seed: number, n: number): Planned {
	const path = chance(seed, 'path', n);
	const planned: Planned = {
		n,
		api: chance(seed, 'api', n) < 0.5 ? 'plain' : 'keyed',
		path: path < 0.9 ? 'direct' : path < 0.95 ? 'run_by_gateway' : 'spent_by_client',
		decision: chance(seed, 'decision', n) < 0.9 ? 'approve' : 'reject',
		customer: path < 0.09 ? Math.floor(n / 110) : undefined,
		isRepeated: path < 0.9 && chance(seed, 'repeat', n) < 0.05,
	};
	if (chance(seed, 'guarded', n) >= 0.2) return planned;
	const isEdited = path >= 0.95 && planned.decision === 'approve';
	return {
		...planned,
		api: 'guarded',
		path: path < 0.9 ? 'direct' : 'spent_by_client',
		isRepeated: chance(seed, 'repeat', n) < 0.2,
		editedAmount: isEdited ? 2 : undefined,
		isUnreported: chance(seed, 'unreported', n) < 0.05,
	};
}
