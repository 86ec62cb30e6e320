import type { Json } from '../../../../core/json';
import { joinUrl } from '../../../../core/url';
import type { AgentSettings } from '../../platform/config/agentTasks';
import { callHttp, type HttpAnswer } from '../../platform/http';

export const CALL_TIMEOUT_MS = 8000;

export function callAgent(
	agent: AgentSettings,
	method: string,
	path: string,
	body?: Json,
): Promise<HttpAnswer> {
	const url = joinUrl(agent.base_url.replace(/\/v1\/*$/, ''), `/v1${path}`);
	const headers = { authorization: `Bearer ${agent.api_key}` };
	return callHttp({ method, url, headers, body, timeoutMs: CALL_TIMEOUT_MS });
}
