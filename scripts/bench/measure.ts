export function median(values: number[]): number {
	return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** Runs the trials in turn, several times over, so that a busy moment hits them all alike. */
export async function interleave(
	rounds: number,
	trials: Array<() => number | Promise<number>>,
): Promise<number[]> {
	const samples = trials.map((): number[] => []);
	// The first round only warms up.
	for (let round = 0; round <= rounds; round++) {
		for (const [index, trial] of trials.entries()) samples[index].push(await trial());
	}
	return samples.map((values) => median(values.slice(1)));
}

export async function millisecondsOf(work: () => unknown): Promise<number> {
	const start = performance.now();
	await work();
	return performance.now() - start;
}
