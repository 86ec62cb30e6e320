import { fieldsOf, textOf, type Json, type JsonObject } from '../../../../../core/json';
import type { Style } from '../styles';
import { followed, NotOffered, type ApiDocument } from './document';
import { JSON_TYPE, styleOf, styleOfEncoding } from './parameters';
import { readOnlyIn, writableFields, type SchemaWriter } from './schemas';

export type Body = {
	format: 'json' | 'form';
	contentType?: string;
	schema?: Json;
	isRequired: boolean;
	/** How a form's field is written. */
	styleOf(name: string): Style | undefined;
};
type Fields = {
	properties: JsonObject;
	required: string[];
	choices: JsonObject[];
	others?: Json;
	/** Each field with its schema, as the file has it. */
	given?: Array<[string, Json | undefined]>;
};

const FORM = /^application\/x-www-form-urlencoded/i;
const DEEPEST = 8;

/** Swagger 2 has its body among the parameters. */
function swaggerBody(types: Json | undefined, parameters: JsonObject[]): JsonObject {
	const whole = parameters.find((parameter) => parameter.in === 'body');
	const fields = parameters.filter((parameter) => parameter.in === 'formData');
	if (!whole && fields.length === 0) return {};
	const required = fields.filter((field) => field.required).map(({ name }) => textOf(name));
	const sendable = fields.filter((field) => field.required || field.type !== 'file');
	const schema = whole?.schema ?? {
		properties: Object.fromEntries(sendable.map((field) => [field.name, field])),
		required,
	};
	const usual = whole ? 'application/json' : 'application/x-www-form-urlencoded';
	const hasFile = sendable.some((field) => field.type === 'file');
	const listed = [types ?? []]
		.flat()
		.map(textOf)
		.filter((type) => whole || !JSON_TYPE.test(type));
	const offered = hasFile ? ['multipart/form-data'] : listed.length > 0 ? listed : [usual];
	return {
		required: whole?.required ?? required.length > 0,
		content: Object.fromEntries(offered.map((type) => [type, { schema }])),
	};
}

/** JSON where the operation takes both, unless the config `prefers` a form. */
export function bodyOf(
	document: ApiDocument,
	operation: JsonObject,
	parameters: JsonObject[],
	prefers: Body['format'],
): Body | undefined {
	const { content, required } = operation.requestBody
		? followed(document, operation.requestBody)
		: swaggerBody(operation.consumes ?? document.root.consumes, parameters);
	const types = Object.keys(fieldsOf(content));
	if (types.length === 0) return undefined;
	const form = types.find((type) => FORM.test(type));
	const json =
		types.find((type) => type === 'application/json') ?? types.find((type) => JSON_TYPE.test(type));
	const type = prefers === 'form' ? (form ?? json) : (json ?? form);
	if (!type)
		throw new NotOffered(`its body is ${types.join(' or ')}, and only JSON and forms can be sent`);
	const { schema, encoding } = fieldsOf(fieldsOf(content)[type]);
	return {
		format: type === form ? 'form' : 'json',
		contentType: type === form || type.includes('*') ? undefined : type,
		schema,
		isRequired: required === true,
		styleOf(name) {
			if (type !== form) return undefined;
			const parameter = parameters.find((one) => one.in === 'formData' && one.name === name);
			return parameter ? styleOf(parameter) : styleOfEncoding(fieldsOf(encoding)[name]);
		},
	};
}

/**
 * A body's fields, which can stand beside those of the path and the query. Gives nothing for a body
 * that is no object. `fieldFor` gives each its name in `data`.
 */
export function fieldsOfBody(
	document: ApiDocument,
	writer: SchemaWriter,
	given: Json | undefined,
	fieldFor: (name: string) => string,
	depth = 0,
	inherited: string[] = [],
): Fields | undefined {
	const schema = depth > DEEPEST ? {} : followed(document, given);
	if (![schema.type ?? (schema.items ? 'array' : 'object')].flat().includes('object'))
		return undefined;
	const readOnly = [...inherited, ...readOnlyIn(document, schema)];
	const below = (parts: Json | undefined): Array<Fields | undefined> =>
		[parts ?? []]
			.flat()
			.map((part) => fieldsOfBody(document, writer, part, fieldFor, depth + 1, readOnly));
	const [parts, options] = [below(schema.allOf), below(schema.oneOf ?? schema.anyOf)];
	const objects = options.filter((option) => option !== undefined);
	if (parts.includes(undefined) || (options.length > 0 && objects.length === 0)) return undefined;

	const own = writableFields(schema, readOnly);
	const all: Fields[] = [
		...parts.filter((part) => part !== undefined),
		{
			properties: Object.fromEntries(
				own.fields.map(([name, field]) => [fieldFor(name), writer.write(field)]),
			),
			given: own.fields.map(([name, field]) => [fieldFor(name), field]),
			required: own.required.map(fieldFor),
			choices: objects.length > 0 ? [{ anyOf: objects.map(schemaOfFields) }] : [],
		},
	];
	const properties = new Map<string, Json | undefined>();
	for (const [name, rule = true] of all.flatMap((part) => Object.entries(part.properties)))
		properties.set(
			name,
			properties.has(name) ? { allOf: [properties.get(name) ?? true, rule] } : rule,
		);
	const choices = all.flatMap((part) => part.choices);
	const namesAll = depth === 0 && choices.length === 0 && !schema.patternProperties;
	return {
		properties: Object.fromEntries(properties),
		required: [...new Set(all.flatMap((part) => part.required))],
		choices,
		given: all.flatMap((part) => part.given ?? []),
		others:
			namesAll && 'additionalProperties' in schema
				? writer.write(schema.additionalProperties)
				: undefined,
	};
}

export function schemaOfFields({ properties, required, choices, others }: Fields): JsonObject {
	return {
		properties,
		...(required.length > 0 && { required }),
		...(choices.length > 0 && { allOf: choices }),
		...(others !== undefined && { additionalProperties: others }),
	};
}
