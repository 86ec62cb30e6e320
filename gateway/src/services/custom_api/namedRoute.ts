import { z } from 'zod';
import { catalog } from '../../../../core/catalog';
import { HermesError, invalidData, messageOf } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { compileRouteSpec, isReadOnly } from '../../../../core/routeSpec';
import { schemaIn } from '../../../../core/schema/pasted';
import { pathBelow } from '../../../../core/url';
import { namesSignIn } from '../../platform/config/load';
import type { Handler } from '../service';
import { answerKeys, bodyFormat, METHODS, prepareCall, type Api } from './api';
import { corrected, fieldSettings, withoutFields } from './fields';
import { filledIn, layOut, PLACEHOLDER, plainLayout, sentData, type Layout } from './layout';
import { jsonWriter, judgingDigits } from './longIntegers';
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
		fields: fieldSettings.optional(),
		read_only: z.boolean().optional(),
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
	accept?: string;
	keyHeaders?: string[];
};

/** A GET that someone wants approved is taken to change something, unless they say that it does not. */
function wholeSchema({
	method,
	label,
	description,
	sensitive,
	read_only,
	schema = {},
}: Route): JsonObject {
	const own = schemaIn(schema);
	const marked = own['x-sensitive'] ?? sensitive;
	const isRead = read_only ?? own['x-read-only'] ?? (method === 'GET' && !marked);
	return {
		'x-label': label ?? '',
		'x-sensitive': marked ?? (method !== 'GET' || !isRead),
		...own,
		...((isRead || 'x-read-only' in own) && { 'x-read-only': isRead }),
		...(description && { description }),
	};
}

export function namedRoute(
	name: string,
	route: Route,
	shared: Api,
	apis: Map<string, Api>,
): Handler {
	const { method, path, succeeds_when, fails_when, contentType, accept, keyHeaders } = route;
	const schema = wholeSchema(route);
	const layout = {
		...corrected(route.layout ?? plainLayout(method, path), schema, route.fields),
		isForm: (route.body ?? shared.body) === 'form',
	};
	const fixed = Object.keys(layout.fixed ?? {});
	const writeJson = jsonWriter(schema);
	const spec = judgingDigits(compileRouteSpec(name, withoutFields(schema, fixed)), writeJson);
	const isRead = isReadOnly([spec.schema, (catalog.get(name) ?? spec).schema]);
	const api = {
		...shared,
		body: route.body ?? shared.body,
		...(succeeds_when && { succeeds_when }),
		...(fails_when && { fails_when }),
	};
	const fixedNames = new URLSearchParams(path.split('?')[1]);
	// What rules and approvers are given is also stored and shown.
	const secrets = fixed.filter(namesSignIn);
	const shown = (data: JsonObject): JsonObject =>
		Object.fromEntries(Object.entries(data).filter(([field]) => !secrets.includes(field)));
	return {
		spec,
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
			layout.others === 'body' && !route.layout && !route.fields
				? undefined
				: (data) => ({ data: shown(sentData(layout, data)) }),
		prepare(data) {
			const { inPath, unused, ...parts } = layOut(layout, data, writeJson);
			const clash = Object.keys(parts.query).find((field) => fixedNames.has(field));
			if (clash) throw invalidData(`data.${clash} is set by the route itself.`);
			const filled = path.replace(PLACEHOLDER, (_, field: string) => inPath.get(field) ?? '');
			const call = { method, path: filled, contentType, accept, isRead, keyHeaders, ...parts };
			return prepareCall(api, { filledIn: shown(filledIn(layout, data)), ...call }, unused);
		},
	};
}
