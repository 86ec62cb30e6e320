import { z } from 'zod';
import { foldName } from '../../../../core/action';
import { HermesError, messageOf } from '../../../../core/error';
import { type JsonObject, textOf } from '../../../../core/json';
import { matchesPattern } from '../../../../core/patterns';
import { compileRouteSpec } from '../../../../core/routeSpec';
import { schemaIn } from '../../../../core/schema/pasted';
import { pathBelow, plainPath } from '../../../../core/url';
import { invalidData, type Handler } from '../service';
import { answerKeys, METHODS, prepareCall, type Api } from './api';
import { sentInQuery } from './plainRequest';

const PLACEHOLDER = /\{([^{}]+)\}/g;
const jsonSchema = z.record(z.string(), z.json());

export const routeName = z
	.string()
	.regex(/^[a-z\d_-]+\.[a-z\d_-]+$/, 'must be service.operation, in lower case');

export const routeSettings = z
	.strictObject({
		api: z.string(),
		method: z.string().trim().toUpperCase().pipe(z.enum(METHODS)),
		path: z
			.string()
			.refine((path) => !(pathBelow(path) instanceof HermesError), 'must be a path below base_url'),
		label: z.string().optional(),
		description: z.string().optional(),
		sensitive: z
			.union([z.boolean(), jsonSchema], 'must be true, false or a JSON Schema')
			.optional(),
		schema: jsonSchema.default({}),
		lookup_only: z.boolean().default(false),
		...answerKeys,
	})
	.transform(({ label, description, sensitive, schema, ...call }, context) => {
		const notes = { 'x-label': label ?? '', 'x-sensitive': sensitive ?? call.method !== 'GET' };
		const reads = call.method === 'GET' && { 'x-read-only': true };
		const whole = { ...notes, ...reads, ...schemaIn(schema), ...(description && { description }) };
		try {
			compileRouteSpec('', whole);
		} catch (error) {
			context.addIssue({ code: 'custom', path: ['schema'], message: messageOf(error) });
		}
		return { ...call, schema: whole };
	});

function encoded(data: JsonObject, field: string): string {
	const value = data[field];
	if (
		!['string', 'number', 'boolean'].includes(typeof value) ||
		/^\.*$/.test(String(value).trim())
	) {
		throw invalidData(
			`data.${field} goes into the address, so it must be a number or text that is more than dots.`,
		);
	}
	return encodeURIComponent(String(value));
}

/** Whether a server might take the path for the template with its fields filled in. */
function fitsPath(template: string, path: string): boolean {
	const below = pathBelow(path);
	return (
		typeof below === 'string' &&
		matchesPattern(plainPath(template.replace(PLACEHOLDER, '*')), plainPath(below))
	);
}

export function namedRoute(
	route: string,
	{ method, path, schema, lookup_only, succeeds_when, fails_when }: z.output<typeof routeSettings>,
	shared: Api,
): Handler {
	const api = {
		...shared,
		...(succeeds_when && { succeeds_when }),
		...(fails_when && { fails_when }),
	};
	const hasBody = method !== 'GET' && method !== 'DELETE';
	const inPath = [...path.matchAll(PLACEHOLDER)].map(([, field]) => field);
	const fixedNames = new URLSearchParams(path.split('?')[1]);
	return {
		spec: compileRouteSpec(route, schema),
		environment: api.environment,
		isLookupOnly: lookup_only,
		isReachedBy: (data) =>
			data.api === api.name &&
			foldName(textOf(data.method)) === foldName(method) &&
			fitsPath(path, textOf(data.path)),
		plainForm: hasBody ? undefined : (data) => ({ data: sentInQuery(data) }),
		prepare(data) {
			const filled = path.replace(PLACEHOLDER, (_, field: string) => encoded(data, field));
			const rest = Object.fromEntries(
				Object.entries(data).filter(([field]) => !inPath.includes(field)),
			);
			if (hasBody) return prepareCall(api, { method, path: filled, query: {}, body: rest }, []);
			const clash = Object.keys(rest).find((field) => fixedNames.has(field));
			if (clash) throw invalidData(`data.${clash} is set by the route itself.`);
			return prepareCall(api, { method, path: filled, query: rest }, []);
		},
	};
}
