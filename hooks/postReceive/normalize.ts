import type {
	IExecuteSingleFunctions,
	IN8nHttpFullResponse,
	INodeExecutionData,
} from 'n8n-workflow';
import { MCP_ENDPOINT } from '../../core/api';
import type { Json } from '../../core/json';
import { normalizeMcpResponse } from '../../core/mcp/reply';
import { normalizeResponse } from '../../core/response';
import { planOf } from '../plan';
import type { Answer } from '../results';

/** postReceive: reads the API's answer into an outcome, without the API key if it was echoed. */
export async function normalize(
	this: IExecuteSingleFunctions,
	_items: INodeExecutionData[],
	response: IN8nHttpFullResponse,
): Promise<INodeExecutionData[]> {
	const { run, endpoint } = planOf(this);
	const reply = { statusCode: response.statusCode, body: run.redact(response.body as Json) };
	const answer: Answer = {
		outcome:
			endpoint === MCP_ENDPOINT ? normalizeMcpResponse(reply) : normalizeResponse(reply, endpoint),
		reply,
		retryAfter: String(response.headers['retry-after'] ?? ''),
	};
	return [{ json: answer }];
}
