import { invalidData } from '../../../../core/error';
import { isObject, type Json } from '../../../../core/json';

/** As Stripe takes them: `items[0][price]`. Null and an empty list or object go as empty text. */
export function nestedFields(name: string, value: Json | undefined): Array<[string, string]> {
	if (typeof value !== 'object') return value === undefined ? [] : [[name, String(value)]];
	const entries = Object.entries(value ?? {});
	if (entries.length === 0) return [[name, '']];
	return entries.flatMap(([key, inner]) => nestedFields(`${name}[${plainName(key)}]`, inner));
}

/** The server would read brackets as nesting, which the rules and the approver did not see. */
export function plainName(name: string): string {
	if (!/^$|[[\]]/.test(name)) return name;
	throw invalidData(
		`The field name "${name.slice(0, 100)}" cannot go into a form. Write a nested field as an object, with no square brackets.`,
	);
}

export function formOf(body: Json): Record<string, string> {
	if (!isObject(body)) throw invalidData('The body of a form must be an object of fields.');
	return Object.fromEntries(
		Object.entries(body).flatMap(([name, value]) => nestedFields(plainName(name), value)),
	);
}
