import { routeOf, type HermesAction } from '../../../../core/action';
import { catalog, splitRoute } from '../../../../core/catalog';
import { HermesError } from '../../../../core/error';
import { sha256 } from '../../../../core/json';
import { toolNamer } from '../../../../core/mcp/names';
import { isExact } from '../../../../core/patterns';
import { unsupportedService } from '../../../../core/router';
import { isRead, isReadOnly, type RouteSpec } from '../../../../core/routeSpec';
import type { Reader } from '../../platform/database/database';
import { environmentOf, type Caller } from '../../policy/caller';
import { isLookupOnly, specsOf, type ClaimTraits, type Rulebook } from '../../policy/judge';
import type { ApprovalRow } from '../../records/approvals/row';
import { liveClaims, type Claim } from '../../records/subscriptions';
import type { Handler, Prepared } from '../../services/service';
import { workflowHandler } from '../../services/workflows';
import { claimedSpec, winningClaim } from '../../services/workflows/claims';
import type { Configured, Gateway } from '../gateway';

/** The one environment whose keys may use it, if there is only one. */
function keptTo({ environment, isOwnRecords }: Handler): string | undefined {
	return environment ?? (isOwnRecords ? undefined : 'production');
}

export function isOfferedIn(environment: string, handler: Handler): boolean {
	const isOwn = (keptTo(handler) ?? environment) === environment;
	return !handler.missingSetting && (isOwn || !!handler.apiEnvironments?.includes(environment));
}

/** Who carries the route out. A workflow's claim outranks a built-in service. */
export function handlerAmong(
	gateway: Configured,
	claims: Claim[],
	caller: Caller,
	route: string,
): Handler | undefined {
	// With nothing else to perform it, another environment's claim explains the refusal.
	const claim =
		winningClaim(
			claims.filter(({ environment }) => environment === environmentOf(caller)),
			route,
		) ?? (gateway.handlers.has(route) ? undefined : winningClaim(claims, route));
	if (!claim) return gateway.handlers.get(route);
	const isUnlisted = !claim.patterns.includes(route) && specsOf(gateway, route).length === 0;
	const claimed = claimedSpec(claim, route);
	const isHarmless = isReadOnly(specsOf(gateway, route, { claimed }).map(({ schema }) => schema));
	return { ...workflowHandler(gateway, claim, route, isHarmless), isUnlisted, claimed };
}

export async function handlerFor(
	reader: Reader,
	gateway: Configured,
	caller: Caller,
	route: string,
): Promise<Handler | undefined> {
	return handlerAmong(gateway, await liveClaims(reader), caller, route);
}

/** The route's schemas, with that of the workflow which performs it. */
export async function liveSpecs(
	reader: Reader,
	gateway: Configured,
	caller: Caller,
	route: string,
): Promise<RouteSpec[]> {
	return specsOf(gateway, route, await handlerFor(reader, gateway, caller, route));
}

export function onlyReads(rulebook: Rulebook, action: HermesAction, claim?: ClaimTraits): boolean {
	return isRead(
		action,
		specsOf(rulebook, routeOf(action), claim).map(({ schema }) => schema),
	);
}

export type Offer = { isSetUp: boolean; specs: RouteSpec[] };

/** Every route that the gateway can name to an agent. */
export function offeredRoutes(
	gateway: Configured,
	claims: Claim[],
	caller: Caller,
): Map<string, Offer> {
	const claimed = claims.flatMap(({ patterns }) => patterns.filter(isExact));
	const offered = new Map<string, Offer>();
	for (const route of new Set([...catalog.keys(), ...gateway.handlers.keys(), ...claimed])) {
		if (isLookupOnly(gateway, route)) continue;
		const handler = handlerAmong(gateway, claims, caller, route);
		offered.set(route, {
			isSetUp: !!handler && isOfferedIn(environmentOf(caller), handler),
			specs: specsOf(gateway, route, handler),
		});
	}
	return offered;
}

export type OfferedTool = { route: string; label: string; name: string; specs: RouteSpec[] };

/** The routes that are set up, each with its name as a tool. */
export async function offeredTools(
	reader: Reader,
	gateway: Configured,
	caller: Caller,
): Promise<OfferedTool[]> {
	const nameOf = toolNamer();
	return [...offeredRoutes(gateway, await liveClaims(reader), caller)].flatMap(
		([route, { isSetUp, specs }]) => {
			const label = specs.find((spec) => spec.label !== route)?.label ?? route;
			// Named even if it is not set up, so that setting it up takes no name from another tool.
			const name = nameOf(route, label);
			return isSetUp ? [{ route, label, name, specs }] : [];
		},
	);
}

export function unsupportedRoute(
	gateway: Configured,
	claims: Claim[],
	caller: Caller,
	{ target_service, operation }: HermesAction,
): HermesError {
	const known = [...offeredRoutes(gateway, claims, caller).keys()].map(splitRoute);
	const offered = known.filter((route) => route.target_service === target_service);
	if (offered.length === 0)
		return unsupportedService(target_service, [
			...new Set(known.map((route) => route.target_service)),
		]);
	const names = offered.map((route) => route.operation).join(', ');
	const message = `${target_service} has no operation "${operation}". It offers: ${names}.`;
	return new HermesError('UNSUPPORTED_OPERATION', message);
}

export const NOT_CONFIGURED = 'SERVICE_NOT_CONFIGURED';

/** What would be sent under today's config. An error if the service is not set up, or cannot carry out the data. */
export function prepare(
	handler: Handler | undefined,
	action: HermesAction,
): Prepared | HermesError {
	if (!handler || handler.missingSetting) {
		const setting = handler?.missingSetting ?? 'services.custom_api.routes';
		const remedy = `Set ${setting} in the gateway's config, or activate an n8n workflow that performs it.`;
		return new HermesError(NOT_CONFIGURED, `${routeOf(action)} is not set up. ${remedy}`);
	}
	try {
		return handler.prepare(action.data);
	} catch (error) {
		if (error instanceof HermesError) return error;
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
	if (!handler || prepared instanceof HermesError) return undefined;
	const [kept, own] = [prepared.environment ?? keptTo(handler), environmentOf(caller)];
	if (!kept || kept === own) return undefined;
	const remedy = handler.isWorkflow
		? `Publish a workflow that performs it with a worker key for ${own}.`
		: `In the gateway's config, set "environment: ${own}" on a service or API that is meant for ${own}.`;
	const message = `${routeOf(action)} is kept to ${kept}, and this key is for ${own}. ${remedy}`;
	return new HermesError('ENVIRONMENT_MISMATCH', message, { rule: 'environment' });
}

/** The fields of `data` that will have no effect. */
export function unusedFields(prepared: Prepared | HermesError): string[] {
	return prepared instanceof HermesError ? [] : prepared.unused;
}

/** Where the action goes, as it is stored: a hash, since an address can hold a token. */
export function destinationOf(prepared: Prepared | HermesError): string | null {
	return prepared instanceof HermesError ? null : sha256(prepared.destination ?? '');
}

/** Whether the config now sends the action elsewhere than when it was put to the approvers. */
export function hasMoved(approval: ApprovalRow, prepared: Prepared | HermesError): boolean {
	const isComparable = approval.destination !== null && !(prepared instanceof HermesError);
	return isComparable && approval.destination !== destinationOf(prepared);
}

/** The routes that something performs, for any environment. */
export async function knownRoutes({ db, handlers }: Gateway): Promise<string[]> {
	const claimed = (await liveClaims(db)).flatMap(({ patterns }) => patterns.filter(isExact));
	const builtIn = [...handlers]
		.filter(([, { missingSetting }]) => !missingSetting)
		.map(([route]) => route);
	return [...new Set([...builtIn, ...claimed])].sort();
}
