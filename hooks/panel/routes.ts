import {
	NodeOperationError,
	type ILoadOptionsFunctions,
	type INodeListSearchItems,
	type INodeListSearchResult,
} from 'n8n-workflow';
import { foldName } from '../../core/action';
import { ENDPOINTS } from '../../core/api';
import { NO_SUCH_ROUTE, routesIn, type ApiRoutes } from '../../core/capabilities';
import { catalog, splitRoute } from '../../core/catalog';
import { fieldsOf, isObject, type JsonObject } from '../../core/json';
import { descriptionIn, routesOrCatalog } from '../../core/offers';
import { normalizeResponse } from '../../core/response';
import { callApi } from '../callApi';
import { routeIn } from '../policy';

/** The API's routes, or the catalog's if the node has no API or the API names none. */
async function knownRoutes(n8n: ILoadOptionsFunctions): Promise<ApiRoutes> {
	const isLocalOnly = n8n.getCurrentNodeParameter('advancedOptions.localOnly') === true;
	if (isLocalOnly || !n8n.getNode().credentials?.hermesApi) return routesOrCatalog(undefined);
	const reply = await callApi(n8n, 'GET', ENDPOINTS.capabilities);
	const { result, error } = normalizeResponse(reply, ENDPOINTS.capabilities);
	if (!error || NO_SUCH_ROUTE.includes(reply.statusCode))
		return routesOrCatalog(routesIn(fieldsOf(result)));
	if (reply.refusal) throw new NodeOperationError(n8n.getNode(), reply.refusal);
	const why = reply.statusCode === 0 ? 'The API cannot be reached.' : error.message;
	throw new NodeOperationError(n8n.getNode(), `${why} Open the credential to test it.`);
}

function schemasOfRoute(routes: ApiRoutes, route: string): JsonObject[] {
	return [routes.get(route)?.schema, catalog.get(route)?.schema].filter(isObject);
}

export async function schemasOfPicked(
	n8n: ILoadOptionsFunctions,
): Promise<{ route: string; schemas: JsonObject[] }> {
	const route = routeIn(n8n.getCurrentNodeParameter('route'));
	return { route, schemas: route ? schemasOfRoute(await knownRoutes(n8n), route) : [] };
}

function entriesOf(routes: ApiRoutes): INodeListSearchItems[] {
	return [...routes]
		.toSorted(
			([one, a], [other, b]) => Number(b.isSetUp) - Number(a.isSetUp) || one.localeCompare(other),
		)
		.map(([route, { isSetUp }]) => {
			const about = isSetUp
				? descriptionIn(schemasOfRoute(routes, route)).slice(0, 80)
				: 'not set up';
			// n8n saves the name with the workflow, and would take `$fromAI` in it for an argument.
			return {
				name: (about ? `${route} (${about})` : route).replaceAll('$', '').replace(/^=+/, ''),
				value: route,
			};
		})
		.filter(({ value }) => !/^=|\$/.test(value));
}

function matching(entries: INodeListSearchItems[], filter = ''): INodeListSearchResult {
	const words = foldName(filter).split(/\s+/);
	return {
		results: entries.filter(({ name }) => words.every((word) => foldName(name).includes(word))),
	};
}

export async function searchRoutes(
	this: ILoadOptionsFunctions,
	filter?: string,
): Promise<INodeListSearchResult> {
	return matching(entriesOf(await knownRoutes(this)), filter);
}

/** For a rule, which can also cover a whole service or everything. */
export async function searchPatterns(
	this: ILoadOptionsFunctions,
	filter?: string,
): Promise<INodeListSearchResult> {
	const routes = entriesOf(await knownRoutes(this));
	const services = new Set(routes.map(({ value }) => splitRoute(String(value)).target_service));
	const wholeServices = [...services].map((service) => ({
		name: `${service}.* (All of ${service})`,
		value: `${service}.*`,
	}));
	return matching([...routes, ...wholeServices, { name: '* (Every Route)', value: '*' }], filter);
}
