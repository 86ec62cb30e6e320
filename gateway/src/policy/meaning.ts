import { canonicalJson, isObject, type Json, type JsonObject } from '../../../core/json';
import { ENTRY_SCHEMAS } from './schema';

function spelt(value: Json): Json {
	const items = [value].flat();
	const isPlain = items.every(
		(item) => typeof item !== 'object' && (item === value || !String(item).includes(',')),
	);
	return isPlain ? items.join(', ') : value;
}

/** The same for two spellings of one rule, such as `7d` and `168h`, or `50` and `"50"`. */
export function meaningOf(kind: keyof typeof ENTRY_SCHEMAS, definition: JsonObject): string {
	const text = JSON.stringify(ENTRY_SCHEMAS[kind].parse(definition), (key, value: Json) => {
		if (key === 'value') return spelt(value);
		return ['when', 'of', 'by'].includes(key) && isObject(value)
			? String(value.source).trim()
			: value;
	});
	return canonicalJson(JSON.parse(text) as Json);
}
