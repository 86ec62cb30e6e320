import type {
	IExecuteSingleFunctions,
	IN8nHttpFullResponse,
	INodeExecutionData,
} from 'n8n-workflow';
import { MCP_ENDPOINT } from '../../core/api';
import { fieldsOf, type Json } from '../../core/json';
import { normalizeMcpResponse } from '../../core/mcp/reply';
import { normalizeResponse } from '../../core/response';
import { jobs, type Answer, type Job } from '../job';
import type { Run } from '../run';

/** Reads any server's reply into an outcome, without the API key if that was echoed. */
export function readReply(run: Run, response: IN8nHttpFullResponse, endpoint: string): Answer {
	const reply = {
		statusCode: response.statusCode,
		body: run.redact(response.body as Json),
		retryAfter: String(response.headers['retry-after'] ?? ''),
	};
	const { status, result, replayed } = fieldsOf(reply.body);
	// The API's rules can pass a reviewed tool call with no person.
	if (run.isHumanReview && status === 'completed' && fieldsOf(result).approved === true)
		return { outcome: { status, result, replayed: replayed === true }, reply };
	const outcome =
		endpoint === MCP_ENDPOINT ? normalizeMcpResponse(reply) : normalizeResponse(reply, endpoint);
	const executed_at = outcome.executed_at ?? new Date().toISOString();
	return { outcome: { ...outcome, executed_at }, reply };
}

/** postReceive: n8n calls it for each reply, without saying to which of the item's requests. */
export async function normalize(
	this: IExecuteSingleFunctions,
	_items: INodeExecutionData[],
	response: IN8nHttpFullResponse,
): Promise<INodeExecutionData[]> {
	const { item, endpoint } = jobs.get(this) as Job;
	return [{ json: readReply(item.run, response, endpoint) }];
}
