import { fieldsOf, isObject, textOf, type Json, type JsonObject } from '../../../../core/json';
import { monotonic } from '../../platform/clock';
import { isOk, type HttpAnswer } from '../../platform/http';
import type { ExecutionOutcome } from '../../records/executions/row';
import { failureOf, inDoubt, notDone, withRemedy } from '../outcome';
import type { Attempt } from '../service';
import { callPlane } from './plane';
import type { Plane } from './settings';

/** One request to the plane, and how to read its reply. */
export type PlaneCall = { path: string; timeoutMs?: number } & (
	| { method: 'GET'; body?: undefined; read(list: JsonObject[]): ExecutionOutcome }
	| { method: 'POST'; body: Json; read(reply: JsonObject): ExecutionOutcome }
);

const AUDIT_TIMEOUT_MS = 2000;
const CORRELATION_LENGTH = 12;

function remedyFor(plane: Plane, { status, body }: HttpAnswer): string | undefined {
	if (status === 0) return `Check that it runs at ${plane.base_url}.`;
	if (status === 401) return "Set EVENTFORGE_API_TOKEN to the plane's token.";
	if (status === 422) return 'The draft failed its safety scan.';
	const { message, error } = fieldsOf(body);
	const reason = message ?? error;
	return (isObject(reason) ? JSON.stringify(reason) : textOf(reason)).slice(0, 300);
}

function planeOutcome(plane: Plane, call: PlaneCall, answer: HttpAnswer): ExecutionOutcome {
	const { body, cause } = answer;
	if (!isOk(answer))
		return withRemedy(
			failureOf('EventForge', call.method === 'GET', answer),
			remedyFor(plane, answer),
		);
	const unreadable = `EventForge's reply was too large, cut off or not of the expected form.`;
	if (call.method === 'POST')
		return isObject(body) ? call.read(body) : inDoubt(unreadable, { cause });
	return Array.isArray(body)
		? call.read(body.filter(isObject))
		: notDone('SERVICE_ERROR', unreadable, { cause });
}

/** Makes the call once, and tells the plane's audit log without arguments or results. */
export async function performCall(
	plane: Plane,
	tool: string,
	call: PlaneCall,
	{ correlationId }: Attempt,
): Promise<ExecutionOutcome> {
	const startedAt = monotonic();
	const answer = await callPlane(plane, call.method, call.path, call.body, call.timeoutMs);
	const outcome = planeOutcome(plane, call, answer);
	const state = outcome.status === 'completed' ? 'ok' : 'error';
	const correlation = correlationId.slice(0, CORRELATION_LENGTH);
	const message = `${tool} ${state} ${Math.round(monotonic() - startedAt)}ms correlation=${correlation}`;
	const line = { kind: 'hermes_tool', subjectId: tool, message, workspaceId: plane.workspace_id };
	// Not awaited: an older plane has no such route, and a slow one must not hold up the outcome.
	void callPlane(plane, 'POST', '/audit', line, AUDIT_TIMEOUT_MS);
	return outcome;
}
