import { z } from 'zod';
import { HermesError } from '../../../../core/error';
import { isObject, textOf, type JsonObject } from '../../../../core/json';
import { CUSTOM_API_ROUTE } from '../../../../core/routeSpec';
import { section } from '../../platform/config/values';
import { invalidData, type Prepared, type Service } from '../service';
import { apiSettings, formHeaderFault, METHODS, prepareCall, type Api } from './api';
import { namedRoute, routeName, routeSettings } from './namedRoute';
import { plainRequest } from './plainRequest';

const settings = section({
	apis: z.preprocess((value) => value ?? {}, z.record(z.string(), apiSettings)),
	routes: z.preprocess((value) => value ?? {}, z.record(routeName, routeSettings)),
}).superRefine(({ apis, routes }, context) => {
	for (const [route, { api }] of Object.entries(routes)) {
		if (Object.hasOwn(apis, api)) continue;
		context.addIssue({
			code: 'custom',
			path: ['routes', route, 'api'],
			message: 'names no API under apis',
		});
	}
});

function prepare(
	apis: Map<string, Api>,
	{ api, method, path, query, body, ...rest }: JsonObject,
): Prepared {
	const target = apis.get(textOf(api));
	if (!target) {
		const message = `No API is named "${textOf(api)}". Add it under services.custom_api.apis in the gateway's config.`;
		throw new HermesError('SERVICE_NOT_CONFIGURED', message, { apis: [...apis.keys()] });
	}
	if (target.named_routes_only) {
		throw new HermesError(
			'BLOCKED_ACTION',
			`The API "${target.name}" can be called only through its named routes.`,
		);
	}
	const verb = METHODS.find((known) => known === textOf(method).toUpperCase());
	if (!verb) throw invalidData(`data.method must be one of ${METHODS.join(', ')}.`);
	const call = { method: verb, path: textOf(path), query: isObject(query) ? query : {} };
	if (verb !== 'GET') return prepareCall(target, { ...call, body }, Object.keys(rest));
	return prepareCall(target, call, Object.keys(body === undefined ? rest : { body, ...rest }));
}

export const customApi: Service<z.output<typeof settings>> = {
	settings,
	faults: ({ apis }) =>
		Object.entries(apis).flatMap(([name, api]) => formHeaderFault({ ...api, name }) ?? []),
	handlers(given) {
		const apis = new Map(
			Object.entries(given?.apis ?? {}).map(([name, api]) => [name, { ...api, name }]),
		);
		const named = Object.entries(given?.routes ?? {}).map(
			([route, mapping]) =>
				[route, namedRoute(route, mapping, apis.get(mapping.api) as Api)] as const,
		);
		const missingSetting = apis.size === 0 ? 'services.custom_api.apis' : undefined;
		return {
			[CUSTOM_API_ROUTE]: {
				missingSetting,
				plainForm: plainRequest,
				prepare: (data) => prepare(apis, data),
			},
			...Object.fromEntries(named),
		};
	},
};
