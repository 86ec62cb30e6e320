import { routeOf, type HermesAction } from './action';
import type { ApiRoutes } from './capabilities';
import { catalog, splitRoute } from './catalog';
import { shortPurpose } from './forModel';
import { isObject, textOf, type JsonObject } from './json';
import { findPattern } from './patterns';
import { checkLists, schemasFor, type Policy } from './policy';
import { portableSchema } from './schema/portable';

/** A route that can be used, as an action with no data, and the schemas that its data must pass. */
export type Offer = { action: HermesAction; schemas: JsonObject[] };

/** The API's routes, or the catalog's if the API names none. */
export function routesOrCatalog(apiRoutes: ApiRoutes | undefined): ApiRoutes {
	if (apiRoutes?.size) return apiRoutes;
	return new Map([...catalog].map(([route, { label }]) => [route, { label, isSetUp: true }]));
}

export function descriptionIn(schemas: JsonObject[]): string {
	return schemas.map(({ description }) => textOf(description)).find(Boolean) ?? '';
}

/** The routes that the API can perform and the policy does not always refuse. */
export function offersUnder(policy: Policy): Offer[] {
	const alwaysBlocked = (policy.rules ?? [])
		.filter(({ effect, conditions }) => effect === 'block' && conditions.length === 0)
		.flatMap(({ route }) => route);
	return [...(policy.apiRoutes ?? [])].flatMap(([route, { label, schema, isSetUp }]) => {
		const action = { action: catalog.get(route)?.label ?? label, ...splitRoute(route), data: {} };
		if (!isSetUp || findPattern(alwaysBlocked, [route, action.action])) return [];
		if (checkLists(action, policy) ?? policy.router.checkService(action)) return [];
		const schemas = [schema, ...schemasFor(action, policy).map((one) => one.schema)];
		return [{ action, schemas: schemas.filter(isObject) }];
	});
}

/** What a tool with no route of its own tells the model. */
export function describeOffers(offers: Offer[]): JsonObject[] {
	return offers.map(({ action, schemas }) => ({
		route: routeOf(action),
		description: shortPurpose(descriptionIn(schemas)),
		data: portableSchema(schemas),
	}));
}
