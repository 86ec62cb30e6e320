import { invalidData } from '../error';
import { isObject, textOf, type Json, type JsonObject } from '../json';
import { withoutEmpty, type PlainForm } from './plainForm';

/** Digits after a +, less the (0) that is dialled only at home. */
function digitsOf(compact: string): string {
	return compact.replace('(0)', '').replace(/[()./\p{Pd}]/gu, '');
}

/**
 * Without + or 00, 4155552671 could be Swiss or from San Francisco. The gateway gives a `parse` that
 * knows each country's numbers, which is too large for the node.
 */
export function readPhone(value: Json | undefined, parse = digitsOf): string {
	const number = parse(
		textOf(value)
			.normalize('NFKC')
			.replace(/[\s\p{Cf}\p{Default_Ignorable_Code_Point}]/gu, '')
			.replace(/^(?:tel:|whatsapp:)?\(?(?:\+|00)/i, '+'),
	);
	if (/^\+\d{7,15}$/.test(number)) return number;
	throw invalidData(
		'data.to must be one phone number that starts with + and its country code, such as +44 7700 900123.',
	);
}

export function readLanguage(given: Json): string {
	const written = textOf(isObject(given) ? given.code : given).trim();
	const [, language, region] = /^([a-z]{2,3})(?:[_-]([a-z]{2,3}))?$/i.exec(written) ?? [];
	if (!language) throw invalidData('data.template.language must be a code, such as de or en_US.');
	return language.toLowerCase() + (region ? `_${region.toUpperCase()}` : '');
}

export function plainWhatsApp(
	{ to, text, template, ...rest }: JsonObject,
	parse = digitsOf,
): PlainForm {
	const number = readPhone(to, parse);
	const fields: JsonObject = isObject(template) ? template : { name: template };
	const name = textOf(fields.name).trim();
	const language = fields.language ? readLanguage(fields.language) : undefined;
	const whole = withoutEmpty({ ...fields, name, language });
	const content = template
		? { template: isObject(template) ? whole : name }
		: withoutEmpty({ text });
	return {
		data: { to: number, ...content, ...rest },
		recipients: [number],
		shapes: template ? { template: [[whole], [name]] } : {},
		hasAddresses: true,
	};
}
