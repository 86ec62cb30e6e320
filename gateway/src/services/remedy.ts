import type { Outcome } from '../../../core/result';

/** Adds what to do about a refusal. An unknown outcome gets none: it would invite a second try. */
export function withRemedy(outcome: Outcome, remedy: string | undefined): Outcome {
	const { status, error } = outcome;
	if (status !== 'failed' || !error || !remedy) return outcome;
	return { ...outcome, error: { ...error, message: `${error.message} ${remedy}` } };
}
