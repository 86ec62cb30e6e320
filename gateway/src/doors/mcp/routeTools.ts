import type { HermesAction } from '../../../../core/action';
import { splitRoute } from '../../../../core/catalog';
import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { argumentsOf } from '../../../../core/mcp/arguments';
import { toolNamer } from '../../../../core/mcp/names';
import { CUSTOM_API_ROUTE, isReadOnly, type RouteSpec } from '../../../../core/routeSpec';
import { REPEAT_MINUTES } from '../../flows/executeOrAsk';
import type { Gateway } from '../../flows/gateway';
import { readLiveRequest } from '../../flows/readRequest';
import { offeredRoutes } from '../../flows/routeRegistry';
import type { Reader } from '../../platform/database/database';
import { covers } from '../../policy/applies';
import type { Caller } from '../../policy/caller';
import { findOpenTasks } from '../../records/agentTasks/read';
import { runOnce } from './run';
import type { Tool } from './tool';

const ONCE = `An identical call is not carried out again until ${REPEAT_MINUTES} minutes after the first one's outcome.`;

function descriptionOf(route: string, specs: RouteSpec[], isSaidOnce: boolean): string {
	const own = specs.map(({ schema }) => textOf(schema.description).trim()).filter(Boolean);
	const purpose = (own.pop() ?? `Perform ${route}`).replace(/(?<![.!?])$/, '.');
	const except = route === CUSTOM_API_ROUTE && 'A GET always gives fresh data.';
	return [purpose, isSaidOnce && ONCE, except].filter(Boolean).join(' ');
}

/** An MCP call does not say which run made it, so it may come from any task that is open. */
async function checkAttended(reader: Reader, { action }: HermesAction): Promise<void> {
	if ((await findOpenTasks(reader)).length === 0) return;
	const message = `Action "${action}" is not for unattended agent tasks, and is refused over MCP while one is open.`;
	throw new HermesError('BLOCKED_ACTION', message, { action, rule: 'unattended' });
}

export async function routeTools(gateway: Gateway, caller: Caller): Promise<Tool[]> {
	const nameOf = toolNamer();
	return [...(await offeredRoutes(gateway.db, gateway, caller))].flatMap(
		([route, { isSetUp, specs }]): Tool[] => {
			const label = specs.find((spec) => spec.label !== route)?.label ?? route;
			// Named even if it is not set up, so that setting it up takes no name from another tool.
			const name = nameOf(route, label);
			if (!isSetUp) return [];
			const onlyReads = isReadOnly(specs.map(({ schema }) => schema));
			const hasOwnRule = gateway.config.policy.repeats.some((rule) => covers(rule.route, route));
			const { schema: inputSchema, toData } = argumentsOf(specs.map(({ schema }) => schema));
			const definition = {
				name,
				description: descriptionOf(route, specs, !onlyReads && !hasOwnRule),
				inputSchema,
				annotations: { readOnlyHint: onlyReads },
			};
			async function call(args: unknown, context: JsonObject | undefined): Promise<JsonObject> {
				const action = await readLiveRequest(
					gateway.db,
					gateway,
					caller,
					{
						action: label,
						...splitRoute(route),
						data: toData(args),
					},
					context,
				);
				if (gateway.handlers.get(route)?.isAttendedOnly) await checkAttended(gateway.db, action);
				return runOnce(gateway, caller, action);
			}
			return [{ definition, call }];
		},
	);
}
