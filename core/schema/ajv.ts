import Ajv07, { type AnySchemaObject, type Options, type ValidateFunction } from 'ajv';
import Ajv2020 from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { canonicalJson, isObject, textOf } from '../json';
import { isUrl } from './urlFormat';

const OPTIONS: Options = {
	allErrors: true,
	ownProperties: true,
	// So that 19.99 is a multiple of 0.01.
	multipleOfPrecision: 6,
	// A misspelt keyword or format would check nothing, so it is an error.
	strict: false,
	strictSchema: true,
	allowMatchingProperties: true,
	// Done below, and only where it is needed, since it first compiles the whole meta-schema.
	validateSchema: false,
};
const NOTES = /"(x-[\w-]+|example|errorMessage|markdownDescription|\$anchor)":/g;

function extend(ajv: Ajv07): Ajv07 {
	// ajv compares every pair of entries, which an agent's long list would turn into minutes.
	ajv.removeKeyword('uniqueItems').addKeyword({
		keyword: 'uniqueItems',
		type: 'array',
		schemaType: 'boolean',
		errors: false,
		validate: (isWanted: boolean, list: unknown[]) =>
			!isWanted || new Set(list.map(canonicalJson)).size === list.length,
	});
	return addFormats(ajv).addFormat('url', isUrl);
}

const draft07 = extend(new Ajv07(OPTIONS));
const draft2020 = extend(new Ajv2020(OPTIONS));

/** Throws if the schema is broken. One that `isShipped` has been checked by the build or the tests. */
export function compileWithAjv(schema: unknown, isShipped = false): ValidateFunction {
	if (typeof schema === 'boolean') return draft07.compile(schema);
	if (!isObject(schema)) throw new Error('a schema must be a JSON object');
	if (schema.$async) throw new Error('$async is not supported');
	const { $schema, ...rules } = schema;
	const text = JSON.stringify(rules);
	if ($schema && !/draft-0[67]|2020-12/.test(textOf($schema))) {
		throw new Error('$schema must name draft-07 or 2020-12');
	}
	// With no $schema, only a list under `items` is a reason not to read it as the newer draft.
	const isOld = $schema ? !textOf($schema).includes('2020') : text.includes('"items":[');
	const ajv = isOld ? draft07 : draft2020;
	for (const [, note] of text.matchAll(NOTES)) {
		if (!ajv.RULES.keywords[note]) ajv.addKeyword(note);
	}
	try {
		if (!isShipped) ajv.validateSchema(rules, true);
		return ajv.compile(rules as AnySchemaObject);
	} finally {
		// Forgets it, so that two schemas may share an $id and neither can refer to the other.
		ajv.removeSchema();
	}
}
