import { HermesError } from '../../../../core/error';
import { isObject, textOf, type JsonObject } from '../../../../core/json';
import { now } from '../../platform/clock';
import { isOk, type HttpAnswer } from '../../platform/http';
import { EVENT_FRESH_MS } from '../../records/eventforge';
import { callPlane } from './plane';
import type { Plane } from './settings';

function troubleWith({ status, cause }: HttpAnswer): string {
	if (!status) return `gave no answer (${cause})`;
	if (status === 401) return 'answered HTTP 401. Check EVENTFORGE_API_TOKEN';
	return `answered HTTP ${status} and no list${cause ? ` (${cause})` : ''}`;
}

/** Newest first. */
export async function readList(
	plane: Plane,
	path: string,
	timeoutMs?: number,
): Promise<JsonObject[]> {
	const query = plane.workspace_id ? `?workspaceId=${encodeURIComponent(plane.workspace_id)}` : '';
	const answer = await callPlane(plane, 'GET', path + query, undefined, timeoutMs);
	if (isOk(answer) && Array.isArray(answer.body)) return answer.body.filter(isObject);
	throw new HermesError('SERVICE_ERROR', `EventForge at ${plane.base_url} ${troubleWith(answer)}.`);
}

/** Oldest first. */
export async function verifiedEvents(
	plane: Plane,
	timeoutMs: number,
	since = 0,
): Promise<JsonObject[]> {
	const earliest = Math.max(since, now() - EVENT_FRESH_MS);
	return (await readList(plane, '/events', timeoutMs))
		.filter(({ signatureStatus }) => signatureStatus === 'verified')
		.filter(({ receivedAt }) => Date.parse(textOf(receivedAt)) >= earliest)
		.reverse();
}
