// The build gathers schemas/services/ into this file.
import schemas from './catalog.generated.json';
import { shippedRouteSpec, type RouteSpec } from './routeSpec';

export const catalog: ReadonlyMap<string, RouteSpec> = new Map(
	Object.entries(schemas).map(([route, schema]) => [route, shippedRouteSpec(route, schema)]),
);

export const routeByLabel: ReadonlyMap<string, string> = new Map(
	[...catalog.values()].map((spec) => [spec.label, spec.route]),
);

export function splitRoute(route: string): { target_service: string; operation: string } {
	const dot = route.indexOf('.');
	return { target_service: route.slice(0, dot), operation: route.slice(dot + 1) };
}

export const catalogServices: readonly string[] = [
	...new Set([...catalog.keys()].map((route) => splitRoute(route).target_service)),
];
