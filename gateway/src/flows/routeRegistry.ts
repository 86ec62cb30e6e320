import { catalog } from '../../../core/catalog';
import type { Reader } from '../platform/database/database';
import { specsOf } from '../policy/judge';
import { liveClaims, type Claim } from '../records/subscriptions';
import type { Handler } from '../services/service';
import { workflowHandler } from '../services/workflows';
import { isExact, winningClaim } from '../services/workflows/claims';
import type { Gateway } from './gateway';

function choose(gateway: Gateway, claims: Claim[], route: string): Handler | undefined {
	const claim = winningClaim(claims, route);
	if (!claim) return gateway.handlers.get(route);
	const isUnlisted = !claim.patterns.includes(route) && specsOf(gateway, route).length === 0;
	return { ...workflowHandler(gateway, claim, route), isUnlisted };
}

/** Who carries the route out. A workflow's claim outranks a built-in service. */
export async function handlerFor(
	reader: Reader,
	gateway: Gateway,
	route: string,
): Promise<Handler | undefined> {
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
	for (const route of new Set([...catalog.keys(), ...gateway.handlers.keys(), ...claimed])) {
		const handler = choose(gateway, claims, route);
		offered.set(route, !!handler && !handler.missingSetting);
	}
	return offered;
}
