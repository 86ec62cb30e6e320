import { HermesError } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { buildResult } from '../../../../core/result';
import type { Gateway } from '../../flows/gateway';
import { refuse } from '../../flows/actions/reply';
import { currentDate } from '../../platform/clock';
import { logRefusal } from '../../platform/log';
import type { Caller } from '../../policy/caller';
import { inDoubt } from '../../services/outcome';
import { agentTaskTools } from './agentTaskTools';
import { answerOf } from './answer';
import { approvalTool } from './approvalTool';
import { routeTools } from './routeTools';
import type { Tool } from './tool';

/** A tool that is not a route also reserves its name in core/mcp/names.ts. */
export async function listTools(gateway: Gateway, caller: Caller): Promise<Tool[]> {
	const others = [approvalTool(gateway, caller), ...agentTaskTools(gateway, caller)];
	return [...(await routeTools(gateway, caller)), ...others];
}

/** Never throws: after three errors in a row, Hermes Agent stops using the whole server. */
export async function callTool(
	gateway: Gateway,
	caller: Caller,
	name: string,
	args: unknown,
	context: JsonObject | undefined,
): Promise<JsonObject> {
	const subject = { action: name };
	try {
		const tools = await listTools(gateway, caller);
		const tool = tools.find(({ definition }) => definition.name === name);
		if (tool) return await tool.call(args, context);
		const names = tools.map(({ definition }) => definition.name).join(', ');
		const message = `No tool "${name}" is set up. The tools are: ${names}.`;
		throw new HermesError('UNSUPPORTED_OPERATION', message);
	} catch (error) {
		if (error instanceof HermesError) {
			const { result } = refuse(subject, error);
			logRefusal(gateway, result, { endpoint: '/mcp', caller: caller.name });
			return answerOf(result);
		}
		gateway.log.error({ err: error }, 'A tool call failed');
		const outcome = inDoubt('The gateway failed. Its log has the cause.');
		return answerOf(buildResult(subject, outcome, currentDate()));
	}
}
