import { createHash } from 'node:crypto';

/** Each has a key and a subscription of its own, since one subscription gets one event at a time. */
export const AGENTS = 16;

export type Planned = {
	n: number;
	api: 'plain' | 'keyed';
	path: 'direct' | 'run_by_gateway' | 'spent_by_client';
	decision: 'approve' | 'reject';
	/** Whose limit it counts against, if anyone's. */
	customer?: number;
	/** It is sent a second time, under a new key, and most often in other words. */
	isRepeated: boolean;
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
	return {
		n,
		api: chance(seed, 'api', n) < 0.5 ? 'plain' : 'keyed',
		path: path < 0.9 ? 'direct' : path < 0.95 ? 'run_by_gateway' : 'spent_by_client',
		decision: chance(seed, 'decision', n) < 0.9 ? 'approve' : 'reject',
		customer: path < 0.09 ? Math.floor(n / 110) : undefined,
		isRepeated: path < 0.9 && chance(seed, 'repeat', n) < 0.05,
	};
}
