import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { addQuery } from '../../../../core/url';
import { now } from '../../platform/clock';
import { done, notDone } from '../outcome';
import type { PlaneCall } from './call';
import { presentEvent } from './plane';
import type { Plane } from './settings';

const DEFAULT_LIMIT = 20;
const LONGEST_DIFF = 2000;

/** The plane filters by workspace only, and has no paging. */
function list(
	plane: Plane,
	path: string,
	present: (entries: JsonObject[]) => JsonObject | undefined,
	query: JsonObject = {},
): PlaneCall {
	const address = addQuery(path, { ...query, workspaceId: plane.workspace_id });
	if (address instanceof HermesError) throw address;
	return {
		method: 'GET',
		path: address,
		read(entries) {
			const found = present(entries);
			return found ? done(found) : notDone('NOT_FOUND', 'EventForge has nothing with that id.');
		},
	};
}

/** An expired action stays `pending` until somebody tries to decide it. */
function isPending({ status, expiresAt }: JsonObject): boolean {
	return status === 'pending' && !(Date.parse(textOf(expiresAt)) <= now());
}

function withShortDiff(action: JsonObject): JsonObject {
	const diff = [...textOf(action.diff)];
	if (diff.length <= LONGEST_DIFF) return action;
	return { ...action, diff: diff.slice(0, LONGEST_DIFF).join(''), diffTruncated: true };
}

export function listEvents(plane: Plane, { limit }: JsonObject): PlaneCall {
	return list(plane, '/events', (all) => {
		const events = all.slice(0, Number(limit ?? DEFAULT_LIMIT)).map(presentEvent);
		return { events, count: events.length, total: all.length };
	});
}

export function getEvent(plane: Plane, { event_id }: JsonObject): PlaneCall {
	const wanted = textOf(event_id).trim().toLowerCase();
	return list(plane, '/events', (all) => {
		const event = all.find(({ id }) => id === wanted);
		return event ? { event: presentEvent(event) } : undefined;
	});
}

export function listPendingActions(plane: Plane, { event_id }: JsonObject): PlaneCall {
	const wanted = textOf(event_id).toLowerCase();
	return list(plane, '/actions', (all) => {
		const pending = all.filter(isPending).filter(({ eventId }) => !wanted || eventId === wanted);
		return { pending: pending.map(withShortDiff).reverse(), count: pending.length };
	});
}

export function listWorkflows(plane: Plane, data: JsonObject): PlaneCall {
	const wanted = textOf(data.name).trim().toLowerCase();
	return list(plane, '/workflows', (all) => {
		const workflows = all.filter(({ name }) => textOf(name).toLowerCase().includes(wanted));
		return { workflows, count: workflows.length };
	});
}

export function queryMemory(plane: Plane, { query, project_id }: JsonObject): PlaneCall {
	const search = { q: query, projectId: project_id || undefined };
	return list(plane, '/memory', (memories) => ({ memories, count: memories.length }), search);
}
