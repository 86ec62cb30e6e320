import type { HermesAction } from '../../../../core/action';
import { splitRoute } from '../../../../core/catalog';
import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { argumentsOf } from '../../../../core/mcp/arguments';
import { toolNamer } from '../../../../core/mcp/names';
import type { RouteSpec } from '../../../../core/routeSpec';
import { REPEAT_MINUTES } from '../../flows/executeOnce';
import type { Gateway } from '../../flows/gateway';
import { readRequest } from '../../flows/readRequest';
import { offeredRoutes } from '../../flows/routeRegistry';
import type { Reader } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { specsOf } from '../../policy/judge';
import { findOpenTasks } from '../../records/agentTasks/read';
import { runOnce } from './run';
import type { Tool } from './tool';

const CUSTOM_API = 'custom_api.request';
const ONCE = `An identical call is not carried out again until ${REPEAT_MINUTES} minutes after the first one's outcome.`;

function descriptionOf(route: string, specs: RouteSpec[], isReadOnly: boolean): string {
	const own = specs.map(({ schema }) => textOf(schema.description).trim()).filter(Boolean);
	const purpose = (own.pop() ?? `Perform ${route}`).replace(/(?<![.!?])$/, '.');
	const except = route === CUSTOM_API && 'A GET always gives fresh data.';
	return [purpose, !isReadOnly && ONCE, except].filter(Boolean).join(' ');
}

/** An MCP call does not say which run made it, so it may come from any task that is open. */
async function checkAttended(reader: Reader, { action }: HermesAction): Promise<void> {
	if ((await findOpenTasks(reader)).length === 0) return;
	const message = `Action "${action}" is not for unattended agent tasks, and is refused over MCP while one is open.`;
	throw new HermesError('BLOCKED_ACTION', message, { action, rule: 'unattended' });
}

export async function routeTools(gateway: Gateway, caller: Caller): Promise<Tool[]> {
	const nameOf = toolNamer();
	return [...(await offeredRoutes(gateway.db, gateway))].flatMap(([route, isSetUp]): Tool[] => {
		const specs = specsOf(gateway, route);
		const label = specs.find((spec) => spec.label !== route)?.label ?? route;
		// Named even if it is not set up, so that setting it up takes no name from another tool.
		const name = nameOf(route, label);
		if (!isSetUp) return [];
		const isReadOnly =
			specs.length > 0 && specs.every(({ schema }) => schema['x-read-only'] === true);
		const { schema: inputSchema, toData } = argumentsOf(specs.map(({ schema }) => schema));
		const definition = {
			name,
			description: descriptionOf(route, specs, isReadOnly),
			inputSchema,
			annotations: { readOnlyHint: isReadOnly },
		};
		async function call(args: unknown): Promise<JsonObject> {
			const action = readRequest(gateway, {
				action: label,
				...splitRoute(route),
				data: toData(args),
			});
			if (gateway.handlers.get(route)?.isAttendedOnly) await checkAttended(gateway.db, action);
			const isGet = route === CUSTOM_API && textOf(action.data.method).toUpperCase() === 'GET';
			return runOnce(gateway, caller, action, isReadOnly || isGet);
		}
		return [{ definition, call }];
	});
}
