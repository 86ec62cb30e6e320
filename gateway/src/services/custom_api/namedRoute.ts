import { z } from 'zod';
import { HermesError, invalidData, messageOf } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { compileRouteSpec } from '../../../../core/routeSpec';
import { schemaIn } from '../../../../core/schema/pasted';
import { pathBelow } from '../../../../core/url';
import type { Handler } from '../service';
import { answerKeys, bodyFormat, METHODS, prepareCall, type Api } from './api';
import { layOut, PLACEHOLDER, plainLayout, sentData, type Layout } from './layout';
import { reaches } from './reaches';

const jsonSchema: z.ZodType<JsonObject> = z.record(z.string(), z.json());

export const routeName = z
	.string()
	.regex(/^[a-z\d_-]+\.[a-z\d_-]+$/, 'must be service.operation, in lower case');

/** `api`, `method` and `path` may be left out where it adjusts a route from an OpenAPI file. */
export const routeSettings = z
	.strictObject({
		api: z.string().optional(),
		method: z.string().trim().toUpperCase().pipe(z.enum(METHODS)).optional(),
		path: z
			.string()
			.refine((path) => !(pathBelow(path) instanceof HermesError), 'must be a path below base_url')
			.optional(),
		body: bodyFormat.optional(),
		label: z.string().optional(),
		description: z.string().optional(),
		sensitive: z
			.union([z.boolean(), jsonSchema], 'must be true, false or a JSON Schema')
			.optional(),
		schema: jsonSchema.optional(),
		lookup_only: z.boolean().optional(),
		...answerKeys,
	})
	.superRefine(({ sensitive = false, schema = {} }, refinement) => {
		try {
			compileRouteSpec('', { 'x-sensitive': sensitive, ...schemaIn(schema) });
		} catch (error) {
			refinement.addIssue({ code: 'custom', path: ['schema'], message: messageOf(error) });
		}
	});

export type WrittenRoute = z.output<typeof routeSettings>;
export type Route = WrittenRoute & {
	api: string;
	method: string;
	path: string;
	layout?: Layout;
	contentType?: string;
};

function wholeSchema({ method, label, description, sensitive, schema = {} }: Route): JsonObject {
	return {
		'x-label': label ?? '',
		'x-sensitive': sensitive ?? method !== 'GET',
		...(method === 'GET' && { 'x-read-only': true }),
		...schemaIn(schema),
		...(description && { description }),
	};
}

export function namedRoute(
	name: string,
	route: Route,
	shared: Api,
	apis: Map<string, Api>,
): Handler {
	const { method, path, succeeds_when, fails_when, contentType } = route;
	const layout = route.layout ?? plainLayout(method, path);
	const api = {
		...shared,
		body: route.body ?? shared.body,
		...(succeeds_when && { succeeds_when }),
		...(fails_when && { fails_when }),
	};
	const fixedNames = new URLSearchParams(path.split('?')[1]);
	const ownNames = [...layout.places.values()].map((place) => place.name);
	return {
		spec: compileRouteSpec(name, wholeSchema(route)),
		environment: api.environment,
		isLookupOnly: route.lookup_only,
		isReachedBy: (data, orBelow) =>
			reaches(
				data,
				apis.get(textOf(data.api))?.base_url,
				{ method, path, base_url: api.base_url },
				orBelow,
			),
		plainForm:
			layout.others === 'body' && !route.layout
				? undefined
				: (data) => ({ data: sentData(layout, data) }),
		prepare(data) {
			const { inPath, query, body, unused } = layOut(layout, data);
			const clash = Object.keys(query).find((field) => fixedNames.has(field));
			if (clash) throw invalidData(`data.${clash} is set by the route itself.`);
			const filled = path.replace(PLACEHOLDER, (_, field: string) => inPath.get(field) ?? '');
			return prepareCall(api, { method, path: filled, query, body, contentType, ownNames }, unused);
		},
	};
}
