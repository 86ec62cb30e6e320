import { catalog } from '../../../core/catalog';
import type { RouteSpec } from '../../../core/routeSpec';
import type { Gateway } from '../gateway';
import type { Operation } from '../services/service';
import type { Reader } from '../store/database';

/** The config can add to a route's schema and star, and cannot take them away. */
export function specsOf(gateway: Gateway, route: string): RouteSpec[] {
	return [catalog.get(route), gateway.operations.get(route)?.spec].filter(
		(spec) => spec !== undefined,
	);
}

/** Who carries the route out. */
export async function operationFor(
	_reader: Reader,
	gateway: Gateway,
	route: string,
): Promise<Operation | undefined> {
	return gateway.operations.get(route);
}

/** Every route that the gateway can name, and whether it is set up. */
export async function offeredRoutes(
	reader: Reader,
	gateway: Gateway,
): Promise<Map<string, boolean>> {
	const offered = new Map<string, boolean>();
	for (const route of new Set([...catalog.keys(), ...gateway.operations.keys()])) {
		const operation = await operationFor(reader, gateway, route);
		offered.set(route, !!operation && !operation.lacks);
	}
	return offered;
}
