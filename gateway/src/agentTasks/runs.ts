import type { Json } from '../../../core/json';
import { joinUrl } from '../../../core/url';
import { callHttp, type HttpAnswer } from '../services/http';
import { first, type Reader } from '../store/database';
import type { TaskRow } from './record';
import type { AgentSettings } from './settings';

/** A run that may still be active in the agent, which cannot list them. */
export type RunRow = {
	/** The run's session id. */
	id: string;
	task_id: string;
	/** Null once its turn has ended, and it only remains to stop it. */
	token_hash: string | null;
	/** Null until the agent has accepted it. */
	run_id: string | null;
	due_at: number;
	expires_at: number;
};

export const CALL_TIMEOUT_MS = 8000;

export function callAgent(
	agent: AgentSettings,
	method: string,
	path: string,
	body?: Json,
): Promise<HttpAnswer> {
	const url = joinUrl(agent.base_url.replace(/\/v1\/*$/, ''), `/v1/runs${path}`);
	const headers = { authorization: `Bearer ${agent.api_key}` };
	return callHttp({ method, url, headers, body, timeoutMs: CALL_TIMEOUT_MS });
}

/** The task whose open turn has this token. */
export function taskOfTurn(reader: Reader, tokenHash: string | null): Promise<TaskRow | undefined> {
	const text = `SELECT t.* FROM agent_runs r JOIN agent_tasks t ON t.id = r.task_id
		WHERE r.token_hash = ?`;
	return first<TaskRow>(reader, text, tokenHash);
}
