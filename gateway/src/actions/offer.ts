import { catalog } from '../../../core/catalog';
import type { RouteSpec } from '../../../core/routeSpec';
import type { Configured, Gateway } from '../gateway';
import type { Operation } from '../services/service';
import type { Reader } from '../store/database';
import { isExact, liveClaims, winningClaim, type Claim } from '../workers/claims';
import { workflowOperation } from '../workers/operation';

/** The config can add to a route's schema and star, and cannot take them away. */
export function specsOf({ operations }: Configured, route: string): RouteSpec[] {
	return [catalog.get(route), operations.get(route)?.spec].filter((spec) => spec !== undefined);
}

function choose(gateway: Gateway, claims: Claim[], route: string): Operation | undefined {
	const claim = winningClaim(claims, route);
	if (!claim) return gateway.operations.get(route);
	const isUnlisted = !claim.patterns.includes(route) && specsOf(gateway, route).length === 0;
	return { ...workflowOperation(gateway, claim, route), isUnlisted };
}

/** Who carries the route out. A workflow's claim outranks a built-in service. */
export async function operationFor(
	reader: Reader,
	gateway: Gateway,
	route: string,
): Promise<Operation | undefined> {
	return choose(gateway, await liveClaims(reader), route);
}

/** Every route that the gateway can name, and whether it is set up. */
export async function offeredRoutes(
	reader: Reader,
	gateway: Gateway,
): Promise<Map<string, boolean>> {
	const claims = await liveClaims(reader);
	const claimed = claims.flatMap(({ patterns }) => patterns.filter(isExact));
	const offered = new Map<string, boolean>();
	for (const route of new Set([...catalog.keys(), ...gateway.operations.keys(), ...claimed])) {
		const operation = choose(gateway, claims, route);
		offered.set(route, !!operation && !operation.lacks);
	}
	return offered;
}
