import { sha256, textOf, type Json } from '../../../../core/json';
import { now } from '../../platform/clock';
import type { Reader } from '../../platform/database/database';
import { plainName, type Caller } from '../../policy/caller';
import { historyOf, type TaskRow } from '../../records/agentTasks/row';
import { AGENT } from '../../records/agentTasks/transitions';
import { readKeys } from '../../records/keys';
import { listMcpCallers, noteMcpCaller } from '../../records/mcpCallers';
import type { Gateway } from '../gateway';
import { NOTED_EVERY_MS, noteUse } from '../people/identify';

/** The agent pings its MCP servers every 180 seconds, for as long as it has their tools. */
const HEARD_FOR_MS = 200_000;
const STARTED_AT = now();

/** The names that the agent's key is known to have. With none, any MCP caller may be the agent. */
export async function agentKeyNames(reader: Reader): Promise<string[]> {
	const proven = (await listMcpCallers(reader)).filter(({ is_agent }) => is_agent);
	const isNamed = (await readKeys(reader)).some(
		({ name, role, revoked_at }) => name === AGENT && role === 'agent' && !revoked_at,
	);
	return [...proven.map(({ name }) => name), ...(isNamed ? [AGENT] : [])];
}

export async function mayBeAgent({ db, config }: Gateway, { name }: Caller): Promise<boolean> {
	if (!config.agent) return false;
	const names = await agentKeyNames(db);
	return names.length === 0 || names.includes(plainName(name));
}

export function noteContact(gateway: Gateway, { name }: Caller): void {
	if (gateway.config.agent)
		noteUse(gateway, `mcp ${name}`, (tx) => noteMcpCaller(tx, plainName(name), false));
}

/**
 * An agent that found the gateway away drops its tools, and does not say so. Contact from before the
 * task's runs fell silent therefore proves nothing, and nor does that of another MCP caller.
 */
export async function hasShownTools(reader: Reader, { silent_since }: TaskRow): Promise<boolean> {
	if (silent_since === null) return false;
	const names = await agentKeyNames(reader);
	const since = Math.max(silent_since, STARTED_AT, now() - HEARD_FOR_MS - NOTED_EVERY_MS);
	return (await listMcpCallers(reader)).some(
		({ name, heard_at }) => names.includes(name) && heard_at > since && heard_at <= now(),
	);
}

/** Whether the agent's own key has taken an action for the task since then. */
export async function hasActedSince(
	reader: Reader,
	task: TaskRow,
	since: number,
): Promise<boolean> {
	const names = await agentKeyNames(reader);
	return historyOf(task).some(
		(entry) =>
			entry.type === 'action' &&
			names.includes(plainName(entry.requester)) &&
			Date.parse(entry.at ?? '') >= since,
	);
}

/** The hash of the turn's token in the text. Models copy a token with quotes or a full stop. */
export function tokenHashIn(text: Json | undefined): string | undefined {
	const token = /turn_[0-9a-f]+/.exec(textOf(text).toLowerCase())?.[0];
	return token && sha256(token);
}
