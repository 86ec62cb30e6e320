import { catalog } from '../../../../core/catalog';
import { withPlainIds } from '../../../../core/forms/ids';
import { fieldsOf, type JsonObject } from '../../../../core/json';
import { joinUrl } from '../../../../core/url';
import type { Handler, Prepared, Service } from '../service';
import { performCall, type PlaneCall } from './call';
import { shortEvent } from './excerpt';
import { getEvent, listEvents, listPendingActions, listWorkflows, queryMemory } from './reads';
import { settings, type Plane } from './settings';
import {
	approveAction,
	approveForge,
	emitEvent,
	forgeMcp,
	listenForWebhook,
	spawnSubagent,
} from './writes';

const CALLS: Record<string, (plane: Plane, data: JsonObject) => PlaneCall> = {
	list_events: listEvents,
	get_event: getEvent,
	list_pending_actions: listPendingActions,
	list_workflows: listWorkflows,
	query_memory: queryMemory,
	emit_event: emitEvent,
	approve_action: approveAction,
	approve_forge: approveForge,
	forge_mcp: forgeMcp,
	spawn_subagent: spawnSubagent,
	listen_for_webhook: listenForWebhook,
};

/** One GitHub payload has up to 30 kB. */
const FOR_MODELS: Record<string, Handler['forModel']> = {
	list_events: (result) => ({
		...result,
		events: [result.events].flat().map((event) => shortEvent(fieldsOf(event), 160)),
		more: 'Read one event with ef_get_event.',
	}),
	get_event: (result) => ({ ...result, event: shortEvent(fieldsOf(result.event), 12_000) }),
};

function prepare(plane: Plane, name: string, data: JsonObject): Prepared {
	const call = CALLS[name](plane, data);
	const fields = Object.keys(catalog.get(`eventforge.${name}`)?.schema.properties ?? {});
	const url = joinUrl(plane.base_url, call.path);
	return {
		request: { method: call.method, url, body: call.body },
		destination: `${call.method} ${url} ${plane.workspace_id ?? ''}`,
		unused: Object.keys(data).filter((field) => !fields.includes(field)),
		perform: (attempt) => performCall(plane, `ef_${name}`, call, attempt),
	};
}

function handlerOf(configured: Plane | undefined, name: string): Handler {
	const plane = configured ?? settings.parse({});
	const isRelay = CALLS[name] === listenForWebhook;
	const relayMissing =
		isRelay && !plane.allow_relay ? 'services.eventforge.allow_relay' : undefined;
	return {
		missingSetting: relayMissing ?? (configured ? undefined : 'services.eventforge'),
		// No allow rule can then pass a route that its schema marks as sensitive. The others still run.
		needsPerson: true,
		isAttendedOnly: isRelay,
		forModel: FOR_MODELS[name],
		plainForm: withPlainIds,
		prepare: (data) => prepare(plane, name, data),
	};
}

function handlers(plane: Plane | undefined): Record<string, Handler> {
	return Object.fromEntries(
		Object.keys(CALLS).map((name) => [`eventforge.${name}`, handlerOf(plane, name)]),
	);
}

export const eventforge: Service<Plane> = { settings, handlers };
