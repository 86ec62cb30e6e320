import type { HermesAction } from '../../../../core/action';
import { splitRoute } from '../../../../core/catalog';
import { HermesError } from '../../../../core/error';
import { shortPurpose } from '../../../../core/forModel';
import { fieldsOf, isObject, textOf, type JsonObject } from '../../../../core/json';
import { argumentsOf } from '../../../../core/mcp/arguments';
import { CUSTOM_API_ROUTE, isReadOnly, type RouteSpec } from '../../../../core/routeSpec';
import { mayBeAgent } from '../../flows/agentTasks/agentKey';
import { TASK_TOKEN, taskBehind } from '../../flows/agentTasks/confine';
import type { Gateway } from '../../flows/gateway';
import { readRequest } from '../../flows/actions/read';
import { offeredTools, type OfferedTool } from '../../flows/actions/routeRegistry';
import type { Reader } from '../../platform/database/database';
import { covers } from '../../policy/proposal';
import type { Caller } from '../../policy/caller';
import { findOpenTasks } from '../../records/agentTasks/read';
import { REPEAT_MINUTES, runOnce, TOOL_CALL } from './run';
import { runInTask, takeToken } from './taskActions';
import type { Tool } from './tool';

const ONCE = `An identical call is not carried out again until ${REPEAT_MINUTES} minutes after the first one's outcome.`;

function descriptionOf(route: string, specs: RouteSpec[], isSaidOnce: boolean): string {
	const own = specs.map(({ schema }) => textOf(schema.description).trim()).filter(Boolean);
	const purpose = shortPurpose(own.pop() ?? `Perform ${route}`).replace(/(?<![.!?…])$/, '.');
	const except = route === CUSTOM_API_ROUTE && 'A GET always gives fresh data.';
	return [purpose, isSaidOnce && ONCE, except].filter(Boolean).join(' ');
}

/** An MCP call does not say which run made it, so it may come from any task that is open. */
async function checkAttended(reader: Reader, { action }: HermesAction): Promise<void> {
	if ((await findOpenTasks(reader)).length === 0) return;
	const message = `Action "${action}" is not for unattended agent tasks, and is refused over MCP while one is open.`;
	throw new HermesError('BLOCKED_ACTION', message, { action, rule: 'unattended' });
}

function toolFor(gateway: Gateway, caller: Caller, tool: OfferedTool, isForTasks: boolean): Tool {
	const { route, label, name, specs } = tool;
	const schemas = specs.map(({ schema }) => schema);
	const handler = gateway.handlers.get(route);
	const hasOwnRule = gateway.config.policy.repeats.some((rule) => covers(rule.route, route));
	const { schema, toData } = argumentsOf(schemas);
	const token = { type: 'string', description: 'In a task, the token from your instructions' };
	const definition = {
		name,
		description: descriptionOf(route, specs, !isReadOnly(schemas) && !hasOwnRule),
		inputSchema: isForTasks
			? { ...schema, properties: { ...fieldsOf(schema.properties), [TASK_TOKEN]: token } }
			: schema,
		annotations: { readOnlyHint: isReadOnly(schemas) },
	};

	async function call(given: unknown, context: JsonObject | undefined): Promise<JsonObject> {
		const { args, tokenHash } = gateway.config.agent ? takeToken(given) : { args: given };
		const task = await taskBehind(gateway, caller, tool, tokenHash);
		const source = { action: label, ...splitRoute(route), data: toData(args) };
		const request = await readRequest(gateway.db, gateway, caller, [source, context], TOOL_CALL);
		if (handler?.isAttendedOnly) await checkAttended(gateway.db, request.content.action);
		const answer = task
			? await runInTask(gateway, task, request)
			: (await runOnce(gateway, request)).answer;
		const { status, result } = answer;
		return handler?.forModel && status === 'completed' && isObject(result)
			? { ...answer, result: handler.forModel(result) }
			: answer;
	}
	return { definition, call };
}

export async function routeTools(gateway: Gateway, caller: Caller): Promise<Tool[]> {
	const isForTasks = await mayBeAgent(gateway, caller);
	return (await offeredTools(gateway.db, gateway, caller)).map((tool) =>
		toolFor(gateway, caller, tool, isForTasks),
	);
}
