// The fields of an operation's `data`: their schema, and where each of them goes.
import { textOf, type Json, type JsonObject } from '../../../../../core/json';
import { compileSchema } from '../../../../../core/schema';
import { placeholdersIn, type Layout, type Place } from '../layout';
import { fieldsOfBody, schemaOfFields, type Body } from './body';
import { followed, type ApiDocument } from './document';
import { schemaOfParameter, styleOf, useOfHeader, type ApiConfig } from './parameters';
import { schemaWriter } from './schemas';

/** Files often give a default that their own schema refuses. */
function defaultOf(document: ApiDocument, schema: Json | undefined): Json | undefined {
	const value = followed(document, schema).default ?? '';
	if (value === '') return undefined;
	const { write, $defs } = schemaWriter(document);
	const rule = { allOf: [write(schema)], $defs };
	return compileSchema(rule)(value, '').length === 0 ? value : undefined;
}

/** Throws NotOffered. Of fields with one name, the path keeps it, then the query, then the body. */
export function dataOf(
	document: ApiDocument,
	path: string,
	parameters: JsonObject[],
	body: Body | undefined,
	api: ApiConfig,
): { schema: JsonObject; layout: Layout } {
	const writer = schemaWriter(document);
	const places = new Map<string, Place>();
	const [rules, defaults, fixed] = [0, 1, 2].map(() => new Map<string, Json>());
	const required: string[] = [];

	function fieldFor(place: Place): string {
		let field = place.name;
		const isAnothers = (other?: Place): boolean =>
			!!other && (other.in !== place.in || other.name !== place.name);
		while (isAnothers(places.get(field))) field = `${place.in.replace(' ', '_')}_${field}`;
		places.set(field, place);
		return field;
	}

	function demand(field: string, usual: Json | undefined): void {
		if (usual === undefined) required.push(field);
		else defaults.set(field, usual);
	}

	function add(parameter: JsonObject, where: 'path' | 'query' | 'header'): void {
		const [name, schema] = [textOf(parameter.name), schemaOfParameter(parameter)];
		const isRequired = where === 'path' || parameter.required === true;
		const usual = isRequired ? defaultOf(document, schema) : undefined;
		const use =
			where === 'header' ? useOfHeader(document, parameter, api, usual !== undefined) : 'field';
		if (use === 'none') {
			if (!places.has(name)) places.set(name, { in: 'nowhere', name });
			return;
		}
		const field = fieldFor({ in: where, name, ...styleOf(parameter) });
		if (use === 'fixed') return void fixed.set(field, usual ?? '');
		rules.set(field, writer.write(schema));
		if (isRequired) demand(field, usual);
	}

	const placed = (...where: string[]): JsonObject[] =>
		parameters.filter((one) => where.includes(textOf(one.in)));
	for (const one of placed('path'))
		if (placeholdersIn(path).includes(textOf(one.name))) add(one, 'path');
	for (const one of placed('query')) add(one, 'query');
	const inBody =
		body &&
		fieldsOfBody(document, writer, body.schema, (name) =>
			fieldFor({ in: 'body', name, ...body.styleOf(name) }),
		);
	if (body && !inBody) {
		const field = fieldFor({ in: 'whole body', name: 'body' });
		rules.set(field, writer.write(body.schema));
		if (body.isRequired) required.push(field);
	}
	for (const one of placed('header', 'cookie')) add(one, 'header');

	const { required: needed = [], choices = [], given = [] } = inBody ?? {};
	const hasBody = [...places]
		.filter(([, place]) => place.in === 'body')
		.map(([field]) => ({ required: [field] }));
	const isBodyOptional =
		!body?.isRequired && hasBody.length > 0 && needed.length + choices.length > 0;
	for (const field of isBodyOptional ? [] : needed) {
		const schemas = given.filter(([name]) => name === field);
		const usual = schemas.map(([, schema]) => defaultOf(document, schema));
		demand(
			field,
			usual.find((value) => value !== undefined),
		);
	}
	const schema = schemaOfFields({
		properties: { ...Object.fromEntries(rules), ...inBody?.properties },
		required,
		// An optional body must be whole once it has any field.
		choices: isBodyOptional
			? [
					...choices.map((choice) => ({ anyOf: [choice, { not: { anyOf: hasBody } }] })),
					...(needed.length > 0 ? [{ if: { anyOf: hasBody }, then: { required: needed } }] : []),
				]
			: choices,
		others: inBody?.others,
	});
	const { $defs } = writer;
	return {
		schema: { type: 'object', ...schema, ...(Object.keys($defs).length > 0 && { $defs }) },
		layout: {
			places,
			others: inBody ? 'body' : 'nowhere',
			formStyle: body?.format === 'form' ? 'repeated' : undefined,
			isBodyOptional,
			defaults: Object.fromEntries(defaults),
			fixed: Object.fromEntries(fixed),
		},
	};
}
