/** The time of day, for what is stored or shown. It jumps when the machine's clock is corrected. */
export function now(): number {
	return Date.now();
}

export function currentDate(): Date {
	return new Date(now());
}

/** For intervals, timeouts and leases. It never jumps, and means nothing to another process. */
export function monotonic(): number {
	return performance.now();
}

/** Less than this is drift. */
const SMALLEST_STEP_MS = 1000;
let offset = now() - monotonic();
let stepsBack = 0;

/** How often this process has seen the time of day go backwards. */
export function timesSetBack(): number {
	const current = now() - monotonic();
	if (current < offset - SMALLEST_STEP_MS) stepsBack++;
	offset = current;
	return stepsBack;
}

export function isoTime(milliseconds: number | null): string | null {
	return milliseconds === null ? null : new Date(milliseconds).toISOString();
}
