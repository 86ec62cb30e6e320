import { foldName } from './action';
import { fieldsOf, isObject, textOf, type Json, type JsonObject } from './json';
import { labelOf } from './routeSpec';

/** What an API says about one of its routes. `label` is the route itself if it has none. */
type ApiRoute = { label: string; schema?: JsonObject; isSetUp: boolean };
export type ApiRoutes = ReadonlyMap<string, ApiRoute>;

/** How a server says that it has no capabilities, which asking again would not change. */
export const NO_SUCH_ROUTE = [404, 405, 410, 501];

function listAt(value: Json | undefined): Json[] {
	return Array.isArray(value) ? value : [];
}

/** The routes in any server's capabilities. What is not in the expected shape is left out. */
export function routesIn(capabilities: JsonObject): ApiRoutes {
	const routes = new Map<string, ApiRoute>();
	for (const service of listAt(capabilities.services).filter(isObject)) {
		const schemas = fieldsOf(service.schemas);
		const described = Object.keys(schemas);
		const listed = listAt(service.operations).map((entry) =>
			textOf(isObject(entry) ? entry.name : entry),
		);
		for (const operation of new Set([...listed, ...described])) {
			const route = `${foldName(textOf(service.name))}.${foldName(operation)}`;
			const given = schemas[operation];
			const schema = isObject(given) ? given : undefined;
			const isSetUp =
				service.configured !== false &&
				listed.includes(operation) &&
				!listAt(service.unconfigured).includes(operation);
			routes.set(route, { label: labelOf(route, schema ?? {}), schema, isSetUp });
		}
	}
	return routes;
}
