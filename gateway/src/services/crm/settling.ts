import type { JsonObject } from '../../../../core/json';
import { now } from '../../platform/clock';
import type { ExecutionOutcome } from '../../records/executions/row';
import { inDoubt, notDone } from '../outcome';

const MINUTE = 60_000;

export function neverSent(): ExecutionOutcome {
	return notDone('SERVICE_ERROR', 'The gateway stopped before it sent anything to HubSpot.');
}

export function cannotTell(): ExecutionOutcome {
	return inDoubt('The contact in HubSpot does not show what became of the request.');
}

/** Too early, the write may still be on its way. Too late, someone may have undone it. */
export function leftNoTrace(notes: JsonObject): ExecutionOutcome {
	const age = now() - Number(notes.sent_at);
	if (age < 2 * MINUTE || age > 10 * MINUTE) return cannotTell();
	return notDone(
		'SERVICE_ERROR',
		'HubSpot did not confirm the request, and has not carried it out.',
	);
}
