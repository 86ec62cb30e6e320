import parsePhoneNumber from 'libphonenumber-js/min';
import { isObject, textOf, type Json, type JsonObject } from '../../../../core/json';
import { withoutEmpty, type PlainForm } from '../../policy/plainForm';
import { invalidData } from '../service';

type Content = { content: JsonObject; unused: string[] };

const LONGEST_TEXT = 4096;

/** Without + or 00, 4155552671 could be Swiss or from San Francisco. */
function readPhone(value: Json | undefined): string {
	const compact = textOf(value)
		.normalize('NFKC')
		.replace(/[\s\p{Cf}\p{Default_Ignorable_Code_Point}]/gu, '')
		.replace(/^(?:tel:|whatsapp:)?\(?(?:\+|00)/i, '+');
	const { number = '', ext } = parsePhoneNumber(compact, { extract: false }) ?? {};
	if (/^\+\d{7,15}$/.test(number) && !ext) return number;
	throw invalidData(
		'data.to must be one phone number that starts with + and its country code, such as +44 7700 900123.',
	);
}

function textParameter(value: Json | undefined): JsonObject {
	if (typeof value === 'string' || typeof value === 'number')
		return { type: 'text', text: String(value) };
	throw invalidData('Each of data.template.parameters must be text or a number.');
}

/** A list fills {{1}}, {{2}} and so on. An object fills named places. */
function readParameters(given: Json): JsonObject[] {
	if (!isObject(given)) return [given].flat().map(textParameter);
	return Object.entries(given).map(([name, value], index) => {
		if (!/^\d+$/.test(name)) return { ...textParameter(value), parameter_name: name };
		if (Number(name) === index + 1) return textParameter(value);
		throw invalidData('Numbered data.template.parameters must count from 1 with no gap.');
	});
}

function readLanguage(given: Json): string {
	const written = textOf(isObject(given) ? given.code : given).trim();
	const [, language, region] = /^([a-z]{2,3})(?:[_-]([a-z]{2,3}))?$/i.exec(written) ?? [];
	if (!language) throw invalidData('data.template.language must be a code, such as de or en_US.');
	return language.toLowerCase() + (region ? `_${region.toUpperCase()}` : '');
}

function readTemplate(given: Json, defaultLanguage: string): Content {
	const fields: JsonObject = isObject(given) ? given : { name: given };
	const { name, language, parameters, ...rest } = fields;
	if (!textOf(name).trim()) throw invalidData('data.template needs the name of a template.');
	const values = readParameters(parameters ?? []);
	const template = {
		name: textOf(name).trim(),
		language: { code: readLanguage(language || defaultLanguage) },
		...(values.length > 0 && { components: [{ type: 'body', parameters: values }] }),
	};
	const unused = Object.keys(rest).map((field) => `template.${field}`);
	return { content: { type: 'template', template }, unused };
}

function readText(body: string): Content {
	if (!body.trim()) throw invalidData('A WhatsApp message needs data.text or data.template.');
	if ([...body].length > LONGEST_TEXT)
		throw invalidData(`data.text is over WhatsApp's limit of ${LONGEST_TEXT} characters.`);
	return { content: { type: 'text', text: { body } }, unused: [] };
}

export function readMessage(
	{ to, text, template, ...rest }: JsonObject,
	defaultLanguage: string,
): { body: JsonObject; unused: string[] } {
	if (template && textOf(text).trim()) {
		throw invalidData(
			"Give data.text or data.template, not both. A template's values go in data.template.parameters.",
		);
	}
	const { content, unused } = template
		? readTemplate(template, defaultLanguage)
		: readText(textOf(text));
	const envelope = { messaging_product: 'whatsapp', recipient_type: 'individual' };
	return {
		body: { ...envelope, to: readPhone(to), ...content },
		unused: [...Object.keys(rest), ...unused],
	};
}

export function plainWhatsApp({ to, text, template, ...rest }: JsonObject): PlainForm {
	const number = readPhone(to);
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
