import { routeOf, type HermesAction } from '../../../core/action';
import { catalog } from '../../../core/catalog';
import { HermesError } from '../../../core/error';
import { isRead, isReadOnly, type RouteSpec } from '../../../core/routeSpec';
import type { Reader } from '../platform/database/database';
import { isLookupOnly, specsOf } from '../policy/judge';
import { liveClaims, type Claim } from '../records/subscriptions';
import type { Handler, Prepared } from '../services/service';
import { workflowHandler } from '../services/workflows';
import { claimedSpec, isExact, winningClaim } from '../services/workflows/claims';
import type { Gateway } from './gateway';

function choose(gateway: Gateway, claims: Claim[], route: string): Handler | undefined {
	const claim = winningClaim(claims, route);
	if (!claim) return gateway.handlers.get(route);
	const isUnlisted = !claim.patterns.includes(route) && specsOf(gateway, route).length === 0;
	const claimed = claimedSpec(claim, route);
	const isHarmless = isReadOnly(specsOf(gateway, route, { claimed }).map(({ schema }) => schema));
	return { ...workflowHandler(gateway, claim, route, isHarmless), isUnlisted, claimed };
}

/** Who carries the route out. A workflow's claim outranks a built-in service. */
export async function handlerFor(
	reader: Reader,
	gateway: Gateway,
	route: string,
): Promise<Handler | undefined> {
	return choose(gateway, await liveClaims(reader), route);
}

/** The route's schemas, with that of the workflow which performs it. */
export async function liveSpecs(
	reader: Reader,
	gateway: Gateway,
	route: string,
): Promise<RouteSpec[]> {
	return specsOf(gateway, route, await handlerFor(reader, gateway, route));
}

export async function onlyReads(
	reader: Reader,
	gateway: Gateway,
	action: HermesAction,
): Promise<boolean> {
	const specs = await liveSpecs(reader, gateway, routeOf(action));
	return isRead(
		action,
		specs.map(({ schema }) => schema),
	);
}

export type Offer = { isSetUp: boolean; specs: RouteSpec[] };

/** Every route that the gateway can name to an agent. */
export async function offeredRoutes(reader: Reader, gateway: Gateway): Promise<Map<string, Offer>> {
	const claims = await liveClaims(reader);
	const claimed = claims.flatMap(({ patterns }) => patterns.filter(isExact));
	const offered = new Map<string, Offer>();
	for (const route of new Set([...catalog.keys(), ...gateway.handlers.keys(), ...claimed])) {
		if (isLookupOnly(gateway, route)) continue;
		const handler = choose(gateway, claims, route);
		offered.set(route, {
			isSetUp: !!handler && !handler.missingSetting,
			specs: specsOf(gateway, route, handler),
		});
	}
	return offered;
}

/** Gives an error if the service is not set up, and throws one for data that it cannot carry out. */
export function prepare(
	handler: Handler | undefined,
	action: HermesAction,
): Prepared | HermesError {
	if (!handler || handler.missingSetting) {
		const setting = handler?.missingSetting ?? 'services.custom_api.routes';
		const remedy = `Set ${setting} in the gateway's config, or activate an n8n workflow that performs it.`;
		return new HermesError('SERVICE_NOT_CONFIGURED', `${routeOf(action)} is not set up. ${remedy}`);
	}
	try {
		return handler.prepare(action.data);
	} catch (error) {
		if (error instanceof HermesError && error.code === 'SERVICE_NOT_CONFIGURED') return error;
		throw error;
	}
}

/** What would be sent under today's config, with no judgement of it. */
export function tryToPrepare(
	handler: Handler | undefined,
	action: HermesAction,
): Prepared | HermesError {
	try {
		return prepare(handler, action);
	} catch (error) {
		if (error instanceof HermesError) return error;
		throw error;
	}
}
