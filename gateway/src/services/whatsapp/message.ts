import parsePhoneNumber from 'libphonenumber-js/min';
import { invalidData } from '../../../../core/error';
import { readLanguage, readPhone } from '../../../../core/forms/whatsapp';
import { isObject, textOf, type Json, type JsonObject } from '../../../../core/json';

type Content = { content: JsonObject; unused: string[] };

const LONGEST_TEXT = 4096;

export function parsePhone(compact: string): string {
	const { number = '', ext } = parsePhoneNumber(compact, { extract: false }) ?? {};
	return ext ? '' : number;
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
		body: { ...envelope, to: readPhone(to, parsePhone), ...content },
		unused: [...Object.keys(rest), ...unused],
	};
}
