import { foldName } from '../action';
import { invalidData } from '../error';
import { fieldsOf, textOf, type Json, type JsonObject } from '../json';
import { numbersOrText, withoutEmpty, type PlainForm } from './plainForm';

export type Properties = Record<string, string>;

export function readEmail(value: Json | undefined, field = 'data.email'): string | undefined {
	const written = textOf(value).trim().toLowerCase();
	if (!written) return undefined;
	const email = /^[^<>@]*<([^<>]+)>$/.exec(written)?.[1] ?? written;
	if (/^[^\s@,;<>]+@[^\s@,;<>]+$/.test(email)) return email;
	throw invalidData(`${field} must be one email address.`);
}

export function readId(value: Json | undefined): string | undefined {
	const id = Number.isSafeInteger(value) ? String(value) : textOf(value).trim();
	if (/^\d+$/.test(id)) return id;
	if (value === undefined || value === null) return undefined;
	throw invalidData("data.contact_id must be the digits of HubSpot's record ID.");
}

/** HubSpot keeps every value as text: empty clears it, and semicolons separate choices. */
function readValue(name: string, value: Json | undefined): string {
	const parts = [value ?? ''].flat();
	if (parts.some((part) => typeof part === 'object'))
		throw invalidData(`data.properties.${name} must be text, a number or a list of choices.`);
	const text = parts.join(';');
	return name === 'email' ? (readEmail(text, 'data.properties.email') ?? '') : text;
}

export function readProperties(given: Json | undefined): Properties {
	const properties = new Map<string, string>();
	for (const [written, value] of Object.entries(fieldsOf(given))) {
		const name = written.trim().toLowerCase();
		if (!/^\w+$/.test(name))
			throw invalidData(`"${written}" is not a property's internal name, such as firstname.`);
		if (properties.has(name)) throw invalidData(`data.properties gives ${name} twice.`);
		properties.set(name, readValue(name, value));
	}
	return Object.fromEntries(properties);
}

/** `isNew` is for a new contact, whose `email` is one of its properties however it was given. */
export function plainContact(
	{ email, contact_id, properties: given, ...rest }: JsonObject,
	isNew = false,
): PlainForm {
	const properties = readProperties(given);
	const address = readEmail(email) ?? (isNew ? properties.email : undefined);
	if (isNew && address) properties.email ||= address;
	const id = readId(contact_id);
	// Numbers keep their type, so that a rule can compare them.
	const kept = Object.entries(fieldsOf(given)).filter(
		([, value]) => typeof value === 'number' || typeof value === 'boolean',
	);
	const asTyped = {
		...properties,
		...Object.fromEntries(kept.map(([name, value]) => [foldName(name), value])),
	};
	const hasProperties = isNew || given !== undefined;
	return {
		data: {
			...withoutEmpty({
				email: address,
				contact_id: id && (typeof contact_id === 'number' ? contact_id : id),
			}),
			...(hasProperties && { properties: asTyped }),
			...rest,
		},
		recipients: [],
		shapes: {
			...(hasProperties && { properties: numbersOrText(asTyped) }),
			...(id && { contact_id: numbersOrText(id) }),
		},
		hasAddresses: true,
	};
}
