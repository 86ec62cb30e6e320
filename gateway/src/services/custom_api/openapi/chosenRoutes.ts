import { resolve } from 'node:path';
import { fieldsOf, type JsonObject } from '../../../../../core/json';
import { matchesPattern } from '../../../../../core/patterns';
import { schemaIn } from '../../../../../core/schema/pasted';
import { nearest, snakeCase } from '../../../../../core/text';
import type { Api } from '../api';
import { retyped } from '../fields';
import { placeholdersIn } from '../layout';
import { routeName, type Route, type WrittenRoute } from '../namedRoute';
import { readDocument } from './document';
import { listOperations } from './operations';
import { tryRouteFor } from './route';

/** The routes that an API's `operations` choose from its file. Throws for an entry that gives none. */
export async function chosenRoutes(api: Api, folder: string): Promise<Array<[string, Route]>> {
	if (!api.openapi) return [];
	const where = `services.custom_api.apis.${api.name}`;
	if (!routeName.safeParse(`${api.name.toLowerCase()}.any`).success)
		throw new Error(
			`${where}: with openapi, an API's name may have only letters, digits, _ and -.`,
		);
	const document = await readDocument(
		api.openapi.includes('://') ? api.openapi : resolve(folder, api.openapi),
	);
	const operations = listOperations(document);
	return api.operations.flatMap((entry) => {
		const pattern = snakeCase(
			entry.startsWith(`${api.name}.`) ? entry.slice(api.name.length) : entry,
		);
		const tried = operations
			.filter(({ name }) => matchesPattern(pattern, name))
			.map((operation) => ({ name: operation.name, route: tryRouteFor(document, operation, api) }));
		const routes = tried.flatMap(
			({ name, route }): Array<[string, Route]> =>
				typeof route === 'string' ? [] : [[`${api.name.toLowerCase()}.${name}`, route]],
		);
		if (routes.length > 0) return routes;
		if (tried.length > 0)
			throw new Error(
				`${where}.operations: ${tried[0].name} cannot be offered, because ${tried[0].route}.`,
			);
		const names = operations.map(({ name }) => name);
		const meant = nearest(pattern, names) ?? names.find((name) => name.startsWith(`${pattern}_`));
		const remedy = meant
			? `Did you mean ${meant}?`
			: `"hermes-gateway openapi list ${api.openapi}" shows what it has.`;
		throw new Error(`${where}.operations: ${api.openapi} has nothing named "${entry}". ${remedy}`);
	});
}

/** A misspelt name would leave the field that was meant to the agent. */
function checkFields(name: string, { layout }: Route, { fields = {} }: WrittenRoute): void {
	const names = [...(layout?.places ?? [])]
		.filter(([, place]) => place.in !== 'nowhere')
		.map(([field]) => field);
	const unknown = Object.keys(fields).find((field) => !names.includes(field));
	if (unknown === undefined) return;
	const meant = nearest(unknown, names);
	throw new Error(
		`services.custom_api.routes.${name}.fields: the file gives this route no field "${unknown}".${meant ? ` Did you mean ${meant}?` : ''}`,
	);
}

/** What is written by hand replaces the file's word, but its schema is checked as well as the file's. */
export function adjusted(name: string, route: Route, written: WrittenRoute): Route {
	checkFields(name, route, written);
	const described = retyped(route.schema ?? {}, written.fields);
	const own = schemaIn(written.schema ?? {});
	const isHoisted = (keyword: string): boolean => /^(?:x-.*|definitions|\$defs)$/.test(keyword);
	const part = (wanted: boolean): JsonObject =>
		Object.fromEntries(Object.entries(own).filter(([keyword]) => isHoisted(keyword) === wanted));
	const { allOf = [], $defs } = described;
	const schema = written.schema && {
		...described,
		...part(true),
		$defs: { ...fieldsOf($defs), ...fieldsOf(own.$defs) },
		allOf: [part(false), ...[allOf].flat()],
	};
	const path = written.path ?? route.path;
	const [before, after] = [route.path, path].map((one) => placeholdersIn(one).sort().join());
	return {
		...route,
		...written,
		schema: schema ?? described,
		contentType: written.body === 'form' ? undefined : route.contentType,
		// The file's word on where each field goes holds only for the request that it describes.
		layout:
			before === after && (written.method ?? route.method) === route.method
				? route.layout
				: undefined,
	} as Route;
}
