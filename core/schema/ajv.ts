import Ajv07, {
	_,
	type AnySchemaObject,
	type ErrorObject,
	type Options,
	type ValidateFunction,
} from 'ajv';
import Ajv2019 from 'ajv/dist/2019.js';
import Ajv2020 from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { messageOf } from '../error';
import { canonicalJson, isObject, textOf, type JsonObject } from '../json';
import { asOneCheck } from './effort';
import { FORMATS } from './formats';
import { matcherFor } from './matcher';
import { schemaIn, standardized } from './pasted';
import { compilePattern } from './pattern';

/** ajv tells its patterns apart by `toString`. */
function boundedPattern(pattern: string): { test(text: string): boolean; toString(): string } {
	return { test: matcherFor(compilePattern(pattern) as RegExp), toString: () => pattern };
}

const OPTIONS: Options = {
	allErrors: true,
	ownProperties: true,
	// `standardized` finds what is misspelt. Strict mode would also refuse what is merely needless.
	strict: false,
	logger: false,
	// Done below, and only where it is needed, since it first compiles the whole meta-schema.
	validateSchema: false,
	code: {
		regExp: Object.assign(boundedPattern, { code: '' }),
	},
};

/** Allows for rounding, so that 19.99 is a multiple of 0.01. */
function isMultiple(unit: number, value: number): boolean {
	const times = value / unit;
	return Math.abs(times - Math.round(times)) <= Math.abs(times) * 1e-14;
}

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
	ajv.removeKeyword('multipleOf').addKeyword({
		keyword: 'multipleOf',
		type: 'number',
		schemaType: 'number',
		errors: false,
		error: { message: '', params: ({ schemaCode }) => _`{multipleOf: ${schemaCode}}` },
		validate: isMultiple,
	});
	addFormats(ajv);
	for (const [name, format] of Object.entries(FORMATS)) ajv.addFormat(name, format);
	return ajv;
}

const DRAFTS = { old: Ajv07, '2019': Ajv2019, '2020': Ajv2020 };
const instances: Partial<Record<keyof typeof DRAFTS, Ajv07>> = {};

function draftOf(schema: JsonObject): keyof typeof DRAFTS {
	if (!schema.$schema) {
		// 2019-09 has the keywords of draft-07, and most of those of 2020-12.
		const isOlder = /"(?:items":\[|additionalItems"|\$recursive)/.test(JSON.stringify(schema));
		return isOlder ? '2019' : '2020';
	}
	const name = textOf(schema.$schema);
	if (/draft-0[467]|json-schema\.org\/schema/.test(name)) return 'old';
	if (name.includes('2019-09')) return '2019';
	if (/2020-12|oas\/3\.\d\/dialect/.test(name)) return '2020';
	throw new Error('$schema must name draft-04, draft-06, draft-07, 2019-09 or 2020-12');
}

function compile(pasted: JsonObject, isShipped: boolean): ValidateFunction {
	const schema = schemaIn(pasted);
	if (schema.$async) throw new Error('$async is not supported');
	const draft = draftOf(schema);
	const ajv = (instances[draft] ??= extend(new DRAFTS[draft](OPTIONS)));
	const vocabulary = {
		keywords: Object.keys(ajv.RULES.keywords),
		formats: Object.keys(ajv.formats),
	};
	const standard = standardized(schema, vocabulary) as AnySchemaObject;
	try {
		if (!isShipped) ajv.validateSchema(standard, true);
		return ajv.compile(standard);
	} finally {
		// Forgets it, so that two schemas may share an $id and neither can refer to the other.
		ajv.removeSchema();
	}
}

const compiled = new WeakMap<object, ValidateFunction>();
const [ANYTHING, NOTHING] = [{}, { allOf: [false] }];

/** The keyword of the one fault of a value that could not be checked. It neither fits nor differs. */
export const UNCHECKED = 'unchecked';

function errorsOf(validate: ValidateFunction, value: unknown): ErrorObject[] {
	try {
		return asOneCheck(() => validate(value)) ? [] : (validate.errors ?? []);
	} catch (error) {
		const message = `could not be checked: ${messageOf(error)}`;
		return [{ keyword: UNCHECKED, instancePath: '', schemaPath: '', params: {}, message }];
	}
}

/** Throws if the schema is broken. One that `isShipped` has been checked by the build or the tests. */
export function compileWithAjv(
	given: unknown,
	isShipped = false,
): (value: unknown) => ErrorObject[] {
	const schema = given === true ? ANYTHING : given === false ? NOTHING : given;
	if (!isObject(schema)) throw new Error('a schema must be a JSON object');
	const validate = compiled.get(schema) ?? compile(schema, isShipped || schema !== given);
	compiled.set(schema, validate);
	return (value) => errorsOf(validate, value);
}
