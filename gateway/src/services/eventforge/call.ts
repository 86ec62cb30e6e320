import { isObject, textOf, type Json, type JsonObject } from '../../../../core/json';
import type { Outcome } from '../../../../core/result';
import { failureOf, isOk, type HttpAnswer } from '../http';
import { withRemedy } from '../remedy';
import { inDoubt, notDone, type Attempt } from '../service';
import { callPlane } from './plane';
import type { Plane } from './settings';

/** One request to the plane, and how to read its reply. */
export type PlaneCall = { path: string; timeoutMs?: number } & (
	| { method: 'GET'; body?: undefined; read(list: JsonObject[]): Outcome }
	| { method: 'POST'; body: Json; read(reply: JsonObject): Outcome }
);

const AUDIT_TIMEOUT_MS = 2000;
const CORRELATION_LENGTH = 12;

function remedyFor(plane: Plane, { status, body }: HttpAnswer): string | undefined {
	if (status === 0) return `Check that it runs at ${plane.base_url}.`;
	if (status === 401) return "Set EVENTFORGE_API_TOKEN to the plane's token.";
	if (status === 422) return 'The draft failed its safety scan.';
	const { message, error }: JsonObject = isObject(body) ? body : {};
	const reason = message ?? error;
	return (isObject(reason) ? JSON.stringify(reason) : textOf(reason)).slice(0, 300);
}

function outcomeOf(plane: Plane, call: PlaneCall, answer: HttpAnswer): Outcome {
	const { body, cause } = answer;
	if (!isOk(answer))
		return withRemedy(failureOf('EventForge', call.method, answer), remedyFor(plane, answer));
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
): Promise<Outcome> {
	const startedAt = Date.now();
	const answer = await callPlane(plane, call.method, call.path, call.body, call.timeoutMs);
	const outcome = outcomeOf(plane, call, answer);
	const state = outcome.status === 'completed' ? 'ok' : 'error';
	const correlation = correlationId.slice(0, CORRELATION_LENGTH);
	const message = `${tool} ${state} ${Date.now() - startedAt}ms correlation=${correlation}`;
	const line = { kind: 'hermes_tool', subjectId: tool, message, workspaceId: plane.workspace_id };
	// Not awaited: an older plane has no such route, and a slow one must not hold up the outcome.
	void callPlane(plane, 'POST', '/audit', line, AUDIT_TIMEOUT_MS);
	return outcome;
}
