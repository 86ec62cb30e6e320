// The steps that the patterns of one check may take together. They are counted and not timed, so that
// the same data gets the same answer on any machine.

/** Enough for an ordinary pattern and the longest text that an action can hold. */
const MOST_STEPS = 10_000_000;

let stepsLeft = Infinity;

export class TooMuchWork extends Error {
	constructor() {
		super("its schema's patterns take too long over this text");
	}
}

export function spend(steps: number): void {
	if ((stepsLeft -= steps) < 0) throw new TooMuchWork();
}

/** A check inside another shares its steps. */
export function asOneCheck<Result>(check: () => Result): Result {
	if (stepsLeft !== Infinity) return check();
	stepsLeft = MOST_STEPS;
	try {
		return check();
	} finally {
		stepsLeft = Infinity;
	}
}
