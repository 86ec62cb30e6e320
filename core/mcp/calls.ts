import { foldName } from '../action';
import type { ApiRoutes } from '../capabilities';
import { catalog, routeByLabel, splitRoute } from '../catalog';
import { fieldsOf, isObject, textOf, type Json, type JsonObject } from '../json';
import { argumentsOf } from './arguments';
import { RESERVED_TOOLS, toolNamesOf } from './names';

/** The service under which a tool is judged that is none of the API's routes. */
export const MCP_SERVICE = 'mcp';

export type ToolCall = { name: string; args: Json | undefined };

/** The calls in one message, or a list of messages, that could carry out an action. */
export function toolCallsIn(body: Json): ToolCall[] {
	return (Array.isArray(body) ? body : [body])
		.filter(isObject)
		.filter(({ method }) => foldName(textOf(method)) === 'tools/call')
		.map(({ params }) => fieldsOf(params))
		.map((params) => ({ name: textOf(params.name).trim(), args: params.arguments }))
		.filter(({ name }) => !RESERVED_TOOLS.includes(name));
}

function labelAt(route: string, apiRoutes: ApiRoutes): string {
	return catalog.get(route)?.label ?? apiRoutes.get(route)?.label ?? route;
}

function routesNamed(name: string, apiRoutes: ApiRoutes): string[] {
	// The catalog's routes are named first, so they keep their labels.
	const shipped = routeByLabel.get(name);
	if (shipped) return [shipped];
	return [...apiRoutes.keys()].filter((route) =>
		toolNamesOf(route, labelAt(route, apiRoutes)).includes(name),
	);
}

/** The action that a call stands for, or each one that it may, if routes share its name. */
export function draftsOfCall({ name, args }: ToolCall, apiRoutes: ApiRoutes): JsonObject[] {
	const routes = routesNamed(foldName(name), apiRoutes);
	if (routes.length === 0) {
		return [{ action: name, target_service: MCP_SERVICE, operation: name, data: args }];
	}
	return routes.map((route) => {
		const schemas = [catalog.get(route)?.schema, apiRoutes.get(route)?.schema].filter(isObject);
		const data = argumentsOf(schemas).toData(args) as Json | undefined;
		return { action: labelAt(route, apiRoutes), ...splitRoute(route), data };
	});
}
