import {
	fieldsOf,
	isObject,
	stepsOfPointer,
	type Json,
	type JsonObject,
} from '../../../../core/json';

/** The schemas with all that they refer to or combine. `keywords` are the combinations to follow. */
export function partsOf(
	root: JsonObject,
	schemas: Array<Json | undefined>,
	keywords: string[],
): JsonObject[] {
	const found = new Set(schemas.filter(isObject));
	for (const schema of found) {
		const referred =
			typeof schema.$ref === 'string' &&
			stepsOfPointer(schema.$ref).reduce<Json | undefined>((at, step) => fieldsOf(at)[step], root);
		for (const part of [referred, ...keywords.flatMap((keyword) => schema[keyword] ?? [])])
			if (isObject(part)) found.add(part);
	}
	return [...found];
}

export const typesOf = ({ type }: JsonObject): Json[] => [type ?? []].flat();
