import { isObject, textOf, type Json, type JsonObject } from '../../../../core/json';
import type { ExecutionOutcome } from '../../records/executions/row';
import { done, inDoubt, notDone } from '../outcome';
import type { PlaneCall } from './call';
import { presentEvent } from './plane';
import type { Plane } from './settings';

/** The plane answers only once its agent has finished or its tunnel is up. */
const TIMEOUT_MS = 120_000;

function post(
	path: string,
	body: JsonObject,
	read: (reply: JsonObject) => ExecutionOutcome,
): PlaneCall {
	return { method: 'POST', path, body, read, timeoutMs: TIMEOUT_MS };
}

/** The route's schema has checked that it is a UUID, so it is safe in a path. */
function idOf(value: Json | undefined): string {
	return textOf(value).toLowerCase();
}

/** The plane also answers with success when it has changed nothing, so only `status` tells. */
function expecting(name: string, wanted: string[]): (reply: JsonObject) => ExecutionOutcome {
	return (reply) => {
		const status = textOf(reply.status);
		if (!status) return inDoubt(`EventForge's reply gave no status for the ${name}.`);
		if (wanted.includes(status)) return done({ [name]: reply });
		const message = `EventForge reports the ${name} as ${status}, not ${wanted[0]}.`;
		return notDone('SERVICE_ERROR', message, { service_body: reply });
	};
}

export function emitEvent(plane: Plane, data: JsonObject): PlaneCall {
	const { topic, payload = {}, provider, project_id } = data;
	const place = { workspaceId: plane.workspace_id, projectId: project_id || undefined };
	return post('/events', { topic, payload, provider, ...place }, ({ event, runs }) =>
		isObject(event)
			? done({ event: presentEvent(event), runs })
			: inDoubt("EventForge's reply named no event."),
	);
}

export function approveAction(_plane: Plane, data: JsonObject): PlaneCall {
	const { action_id, approved, version, reason } = data;
	const body = { approved, version, reason: textOf(reason).trim() || undefined };
	const read = expecting('action', [approved ? 'approved' : 'rejected']);
	return post(`/actions/${idOf(action_id)}/decision`, body, read);
}

export function approveForge(_plane: Plane, { forge_id, approved }: JsonObject): PlaneCall {
	const read = expecting('draft', [approved ? 'approved' : 'rejected']);
	return post(`/forge/${idOf(forge_id)}/decision`, { approved }, read);
}

export function forgeMcp(plane: Plane, { prompt }: JsonObject): PlaneCall {
	const read = expecting('draft', ['validated', 'draft']);
	return post('/forge', { prompt, workspaceId: plane.workspace_id }, read);
}

export function spawnSubagent(_plane: Plane, { workflow_id, event_id }: JsonObject): PlaneCall {
	const read = expecting('run', ['completed', 'waiting_for_approval', 'running', 'queued']);
	return post('/agent-runs', { workflowId: idOf(workflow_id), eventId: idOf(event_id) }, read);
}

export function listenForWebhook(_plane: Plane, { provider }: JsonObject): PlaneCall {
	return post('/relay/ensure', { provider }, (relay) =>
		relay.state === 'ready'
			? done({ relay })
			: inDoubt("EventForge's relay is not ready.", { service_body: relay }),
	);
}
