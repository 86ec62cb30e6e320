import { routeOf, type HermesAction } from '../../../../core/action';
import { catalog } from '../../../../core/catalog';
import { HermesError } from '../../../../core/error';
import { toolNamer } from '../../../../core/mcp/names';
import { isExact } from '../../../../core/patterns';
import { isRead, isReadOnly, type RouteSpec } from '../../../../core/routeSpec';
import type { Reader } from '../../platform/database/database';
import { environmentOf, type Caller } from '../../policy/caller';
import { isLookupOnly, specsOf } from '../../policy/judge';
import { liveClaims, type Claim } from '../../records/subscriptions';
import type { Handler, Prepared } from '../../services/service';
import { workflowHandler } from '../../services/workflows';
import { claimedSpec, winningClaim } from '../../services/workflows/claims';
import type { Gateway } from '../gateway';

function isOpenTo(caller: Caller, { environment }: { environment?: string }): boolean {
	return !environment || environment === environmentOf(caller);
}

function choose(
	gateway: Gateway,
	claims: Claim[],
	caller: Caller,
	route: string,
): Handler | undefined {
	// With nothing else to perform it, another environment's claim explains the refusal.
	const claim =
		winningClaim(
			claims.filter((one) => isOpenTo(caller, one)),
			route,
		) ?? (gateway.handlers.has(route) ? undefined : winningClaim(claims, route));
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
	caller: Caller,
	route: string,
): Promise<Handler | undefined> {
	return choose(gateway, await liveClaims(reader), caller, route);
}

/** The route's schemas, with that of the workflow which performs it. */
export async function liveSpecs(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
	route: string,
): Promise<RouteSpec[]> {
	return specsOf(gateway, route, await handlerFor(reader, gateway, caller, route));
}

export async function onlyReads(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<boolean> {
	const specs = await liveSpecs(reader, gateway, caller, routeOf(action));
	return isRead(
		action,
		specs.map(({ schema }) => schema),
	);
}

export type Offer = { isSetUp: boolean; specs: RouteSpec[] };

/** Every route that the gateway can name to an agent. */
export async function offeredRoutes(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
): Promise<Map<string, Offer>> {
	const claims = await liveClaims(reader);
	const claimed = claims.flatMap(({ patterns }) => patterns.filter(isExact));
	const offered = new Map<string, Offer>();
	for (const route of new Set([...catalog.keys(), ...gateway.handlers.keys(), ...claimed])) {
		if (isLookupOnly(gateway, route)) continue;
		const handler = choose(gateway, claims, caller, route);
		offered.set(route, {
			isSetUp: !!handler && !handler.missingSetting && isOpenTo(caller, handler),
			specs: specsOf(gateway, route, handler),
		});
	}
	return offered;
}

export type OfferedTool = { route: string; label: string; name: string; specs: RouteSpec[] };

/** The routes that are set up, each with its name as a tool. */
export async function offeredTools(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
): Promise<OfferedTool[]> {
	const nameOf = toolNamer();
	return [...(await offeredRoutes(reader, gateway, caller))].flatMap(
		([route, { isSetUp, specs }]) => {
			const label = specs.find((spec) => spec.label !== route)?.label ?? route;
			// Named even if it is not set up, so that setting it up takes no name from another tool.
			const name = nameOf(route, label);
			return isSetUp ? [{ route, label, name, specs }] : [];
		},
	);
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

/** Why the caller's key may not have this done, if it is kept to another environment. */
export function environmentRefusal(
	caller: Caller,
	action: HermesAction,
	handler: Handler | undefined,
	prepared: Prepared | HermesError,
): HermesError | undefined {
	const kept = [handler ?? {}, prepared instanceof HermesError ? {} : prepared].find(
		(one) => !isOpenTo(caller, one),
	) as Pick<Handler, 'environment'> | undefined;
	const message = `${routeOf(action)} is kept to ${kept?.environment}, and this key is for ${environmentOf(caller)}.`;
	return kept && new HermesError('ENVIRONMENT_MISMATCH', message, { rule: 'environment' });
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

/** Those that something performs, for any environment. */
export async function knownRoutes({ db, handlers }: Gateway): Promise<string[]> {
	const claimed = (await liveClaims(db)).flatMap(({ patterns }) => patterns.filter(isExact));
	const builtIn = [...handlers]
		.filter(([, { missingSetting }]) => !missingSetting)
		.map(([route]) => route);
	return [...new Set([...builtIn, ...claimed])].sort();
}
