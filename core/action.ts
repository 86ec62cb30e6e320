import { canonicalJson, sha256, type JsonObject } from './json';

export const SAFETY_LEVELS = ['low', 'medium', 'high', 'critical'] as const;

/** What may happen to a repeat of an earlier action, the strictest last. */
export const REPEAT_EFFECTS = ['approve', 'replay', 'block'] as const;
export type RepeatEffect = (typeof REPEAT_EFFECTS)[number];

/** The service whose operations are an agent's own tools in n8n. */
export const TOOL_SERVICE = 'n8n_tool';

/** What the caller says of a tool that it runs itself. */
export type Tool = {
	/** Changes with all that the tool sends beside the arguments. An approval holds for one version. */
	version: string;
	/** For the approver: what it will do, with no secret. */
	does?: JsonObject;
	schema?: JsonObject;
	read_only?: boolean;
	/** One of the caller's own rules allows the call. */
	allowed?: boolean;
};

export type HermesAction = {
	action: string;
	target_service: string;
	operation: string;
	data: JsonObject;
	metadata?: JsonObject;
	requires_approval?: boolean;
	approval_status?: 'not_required' | 'pending' | 'approved' | 'rejected';
	approval_id?: string;
	safety_level?: (typeof SAFETY_LEVELS)[number];
	dry_run?: boolean;
	idempotency_key?: string;
	correlation_id?: string;
	on_repeat?: RepeatEffect;
	repeat_within?: string;
	/** From the workflow. It is no field of the envelope, so reading an agent's action drops it. */
	context?: JsonObject;
	/** The fields that make two actions the same. Reading an agent's action drops it too, and `tool`. */
	repeat_same?: string[];
	tool?: Tool;
};

/** A call of one of an agent's own tools. */
export function toolAction(name: string, data: JsonObject = {}): HermesAction {
	return { action: name, target_service: TOOL_SERVICE, operation: name, data };
}

/** Names are compared without regard to case or outer spaces. */
export function foldName(name: string): string {
	return name.trim().toLowerCase();
}

export function includesName(names: string[], name: string): boolean {
	return names.map(foldName).includes(foldName(name));
}

export function routeOf(action: Pick<HermesAction, 'target_service' | 'operation'>): string {
	return `${foldName(action.target_service)}.${foldName(action.operation)}`;
}

/** Identifies what an action does, and nothing that merely describes it. */
export function fingerprintOf(action: HermesAction): string {
	return sha256(canonicalJson({ route: routeOf(action), data: action.data }));
}
