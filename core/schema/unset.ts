// Models in strict mode must write every argument, and write null or "" for those that they leave out.
import type { ErrorObject } from 'ajv';
import { isObject, stepsOfPointer, type Json, type JsonObject } from '../json';
import { compileWithAjv } from './ajv';
import { asOneCheck } from './effort';
import { isMapEntry } from './portable';

/** More blanks than this are not tried one by one. */
const MOST_TRIES = 100;

const stepTo = (key: string): string => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;

/** As a JSON pointer. */
function fieldOf({ instancePath, params }: ErrorObject): string {
	const key = params.missingProperty ?? params.additionalProperty ?? params.unevaluatedProperty;
	return key === undefined ? instancePath : instancePath + stepTo(String(key));
}

export function blanksIn(value: Json | undefined, at = ''): string[] {
	if (typeof value !== 'object' || value === null) return [];
	return Object.entries(value).flatMap(([key, child]) => {
		if (child === null || child === '') return isObject(value) ? [at + stepTo(key)] : [];
		return typeof child === 'object' ? blanksIn(child, at + stepTo(key)) : [];
	});
}

function without(value: Json | undefined, fields: Set<string>, at = ''): Json | undefined {
	if (Array.isArray(value))
		return value.map((entry, index) => without(entry, fields, `${at}/${index}`) ?? null);
	if (!isObject(value)) return value;
	return Object.fromEntries(
		Object.entries(value)
			.filter(([key]) => !fields.has(at + stepTo(key)))
			.map(([key, child]) => [key, without(child, fields, at + stepTo(key))]),
	);
}

function dropUnset(data: JsonObject, schemas: unknown[]): JsonObject {
	const blanks = schemas.length > 0 ? blanksIn(data) : [];
	if (blanks.length === 0) return data;
	const faultsIn = (value: unknown): ErrorObject[] =>
		schemas.flatMap((schema) => compileWithAjv(schema)(value));
	const faults = faultsIn(data);
	const faulty = new Set(faults.map(fieldOf));
	const unset = new Set(blanks.filter((field) => faulty.has(field)));
	// No model has to write an entry of a map, so a blank there is meant: it clears that entry.
	for (const field of unset)
		if (schemas.some((schema) => isObject(schema) && isMapEntry(schema, stepsOfPointer(field))))
			unset.delete(field);
	if (unset.size === 0) return data;
	const left = faultsIn(without(data, unset));
	// A field that is needed stays, so that the message is about the value that was written.
	for (const fault of left) if (fault.keyword === 'required') unset.delete(fieldOf(fault));
	// The faults include those of alternatives that were not meant, whose blank may be a real null.
	const hasAlternatives = faults.some(({ keyword }) => keyword === 'anyOf' || keyword === 'oneOf');
	if (left.length === 0 && hasAlternatives && unset.size <= MOST_TRIES) {
		for (const field of [...unset]) {
			unset.delete(field);
			if (faultsIn(without(data, unset)).length > 0) unset.add(field);
		}
	}
	return without(data, unset) as JsonObject;
}

/** Leaves out each optional field that is null or empty text where a schema does not allow that. */
export function withoutUnset(data: JsonObject, schemas: unknown[]): JsonObject {
	return asOneCheck(() => dropUnset(data, schemas));
}
