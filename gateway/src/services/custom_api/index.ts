import { z } from 'zod';
import { splitRoute } from '../../../../core/catalog';
import { HermesError, invalidData } from '../../../../core/error';
import { plainRequest } from '../../../../core/forms/request';
import { fieldsOf, textOf, type JsonObject } from '../../../../core/json';
import { CUSTOM_API_ROUTE } from '../../../../core/routeSpec';
import { schemaIn } from '../../../../core/schema/pasted';
import { section } from '../../platform/config/values';
import { checkNotMisplaced } from '../misplaced';
import type { Prepared, Service } from '../service';
import { apiSettings, formHeaderFault, isKeyHeader, METHODS, prepareCall, type Api } from './api';
import { retyped } from './fields';
import { namedRoute, routeName, routeSettings, type Route, type WrittenRoute } from './namedRoute';
import { adjusted, chosenRoutes } from './openapi/chosenRoutes';
import { clientTokens } from './signIn';
import { unfitFields } from './unfit';

const settings = section({
	apis: z.preprocess((value) => value ?? {}, z.record(z.string(), apiSettings)),
	routes: z.preprocess((value) => value ?? {}, z.record(routeName, routeSettings)),
}).superRefine(({ apis, routes }, refinement) => {
	const fault = (path: string[], message: string): void =>
		refinement.addIssue({ code: 'custom', path, message });
	const described = Object.keys(apis)
		.filter((name) => apis[name].openapi)
		.map((name) => name.toLowerCase());
	for (const [name, api] of Object.entries(apis)) {
		if (!api.openapi && api.operations.length > 0)
			fault(['apis', name, 'operations'], 'needs openapi, the file to choose from');
		for (const header of Object.keys(api.headers).filter((one) => isKeyHeader(api, one)))
			fault(
				['apis', name, 'headers', header],
				`must differ for each action, or the API would carry out only the first. Remove it, and set idempotency_header: ${header}`,
			);
	}
	for (const [name, route] of Object.entries(routes)) {
		if (route.api !== undefined && !Object.hasOwn(apis, route.api))
			fault(['routes', name, 'api'], 'names no API under apis');
		if (described.includes(splitRoute(name).target_service)) continue;
		for (const key of missingFrom(route)) fault(['routes', name, key], 'is required');
	}
});

type Settings = z.output<typeof settings>;

function missingFrom(route: WrittenRoute): string[] {
	return (['api', 'method', 'path'] as const).filter((key) => route[key] === undefined);
}

function apisIn(given: Settings | undefined): Api[] {
	return Object.entries(given?.apis ?? {}).map(([name, api]) => ({
		...api,
		name,
		getToken: api.oauth2 && clientTokens(name, api.oauth2),
	}));
}

/** Adds the routes of OpenAPI files, after which every route is whole. */
async function load(given: Settings, folder: string): Promise<Settings> {
	const chosen = await Promise.all(apisIn(given).map((api) => chosenRoutes(api, folder)));
	const routes: Record<string, WrittenRoute> = Object.fromEntries(chosen.flat());
	for (const [name, written] of Object.entries(given.routes)) {
		routes[name] = Object.hasOwn(routes, name)
			? adjusted(name, routes[name] as Route, written)
			: { ...written, schema: retyped(schemaIn(written.schema ?? {}), written.fields) };
		const missing = missingFrom(routes[name]);
		if (missing.length > 0)
			throw new Error(
				`services.custom_api.routes.${name} adjusts no route that operations names, so it needs ${missing.join(', ')}.`,
			);
	}
	return { ...given, routes };
}

function faultsOf(api: Api): string[] {
	const unchosen =
		api.openapi &&
		api.operations.length === 0 &&
		`services.custom_api.apis.${api.name}.operations names nothing, so no route of ${api.openapi} is offered.`;
	return [unchosen, formHeaderFault(api)].filter((fault): fault is string => !!fault);
}

function unfitIn([name, { schema = {}, fields = {} }]: [string, WrittenRoute]): string[] {
	return unfitFields(schema)
		.filter((field) => fields[field.split('.')[0]]?.value === undefined)
		.map(
			(field) =>
				`No value can fit the field ${field} of ${name}, because what its schemas say does not agree. To replace what an OpenAPI file says of a field, describe it under services.custom_api.routes.${name}.fields.`,
		);
}

function prepare(
	apis: Map<string, Api>,
	{ api, method, path, query, body, ...rest }: JsonObject,
): Prepared {
	const target = apis.get(textOf(api));
	if (!target) {
		const message = `No API is named "${textOf(api)}". Add it under services.custom_api.apis in the gateway's config.`;
		throw new HermesError('SERVICE_NOT_CONFIGURED', message, { apis: [...apis.keys()] });
	}
	if (target.named_routes_only ?? target.openapi) {
		throw new HermesError(
			'BLOCKED_ACTION',
			`The API "${target.name}" can be called only through its named routes.`,
		);
	}
	const verb = METHODS.find((known) => known === textOf(method).toUpperCase());
	if (!verb) throw invalidData(`data.method must be one of ${METHODS.join(', ')}.`);
	const call = { method: verb, isRead: verb === 'GET', path: textOf(path), query: fieldsOf(query) };
	// Models often add headers, which are never the content.
	checkNotMisplaced(verb === 'GET' ? 'query' : 'body', verb === 'GET' ? query : body, {
		...rest,
		headers: null,
	});
	if (verb !== 'GET') return prepareCall(target, { ...call, body }, Object.keys(rest));
	return prepareCall(target, call, Object.keys(body === undefined ? rest : { body, ...rest }));
}

export const customApi: Service<Settings> = {
	settings,
	load,
	faults: (given) => [
		...apisIn(given).flatMap(faultsOf),
		...Object.entries(given.routes).flatMap(unfitIn),
	],
	handlers(given) {
		const apis = new Map(apisIn(given).map((api) => [api.name, api]));
		const named = Object.entries((given?.routes ?? {}) as Record<string, Route>).map(
			([name, route]) => [name, namedRoute(name, route, apis.get(route.api) as Api, apis)] as const,
		);
		const missingSetting = apis.size === 0 ? 'services.custom_api.apis' : undefined;
		return {
			[CUSTOM_API_ROUTE]: {
				missingSetting,
				apiEnvironments: [...apis.values()].flatMap(({ environment }) => environment ?? []),
				plainForm: plainRequest,
				prepare: (data) => prepare(apis, data),
			},
			...Object.fromEntries(named),
		};
	},
};
