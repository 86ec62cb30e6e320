import { invalidData } from '../error';
import { parseJson } from '../extract/parse';
import { textOf, type Json } from '../json';

export type Mailbox = { name: string; address: string };

const LONGEST_ENTRY = 500;
const GROUP = /(?:"[^"]*"|[^;])+/g;
const ENTRY = /(?:"[^"]*"|[^,])+/g;
const SURNAME = /^\s*\p{L}[\p{L}\p{M} '’-]*(?:\.\s*)?$/u;
const GIVEN_NAME = /^\s*\p{L}[^"<>@]*</u;
const WITH_NAME = /^(?:"([^"]*)"\s*|([^"<>]*))<([^<>]*)>$/;
const ADDRESS = /^[\w#$&'*+/=^`{|}~-]+(\.[\w#$&'*+/=^`{|}~-]+)*@[\p{L}\d-]+(\.[\p{L}\d-]+)+$/u;

/** Text for a header. A line break in it could start another header. */
export function readLine(value: Json | undefined, field: string): string {
	const text = textOf(value).trim();
	if (/(?!\t)[\p{Cc}\p{Zl}\p{Zp}]/u.test(text))
		throw invalidData(`${field} must be one line, with no control characters.`);
	return text;
}

// Stricter than a mail parser, which would make some address out of anything.
function readMailbox(entry: string, field: string): Mailbox {
	if (entry.length > LONGEST_ENTRY)
		throw invalidData(`${field} has an entry of more than ${LONGEST_ENTRY} characters.`);
	const [, quoted, plain, bracketed] = WITH_NAME.exec(entry) ?? [];
	const name = (quoted ?? plain ?? '').trim();
	const address = (bracketed ?? entry).trim();
	if (!ADDRESS.test(address)) {
		throw invalidData(
			`${field} has "${entry}", which is not an address. Write ana@example.com or Ana <ana@example.com>, with commas between several.`,
		);
	}
	if (name !== address && /@|=\?|\p{Bidi_Control}/u.test(name))
		throw invalidData(`${field} has "${entry}", whose name could pass for another address.`);
	return { name: name === address ? '' : name, address };
}

/** A model that is told to write text may write its list as JSON. */
export function listIn(value: Json | undefined): Json[] {
	const parsed = /^\s*\[/.test(textOf(value)) ? parseJson(textOf(value), '', true) : value;
	return Array.isArray(parsed) ? parsed : [value ?? []].flat();
}

/** The comma in `Silva, Ana <ana@example.com>` is part of the name. */
function entriesIn(line: string): string[] {
	return (line.match(GROUP) ?? []).flatMap((group) => {
		const entries = group.match(ENTRY) ?? [];
		const isSurname = (index: number): boolean =>
			SURNAME.test(entries[index] ?? '') && GIVEN_NAME.test(entries[index + 1] ?? '');
		return entries.flatMap((entry, index) => {
			if (isSurname(index)) return [];
			return isSurname(index - 1) ? `${entries[index - 1]},${entry}` : entry;
		});
	});
}

/** Reads a string or a list of strings, each with any number of addresses. */
export function readAddresses(value: Json | undefined, field: string): Mailbox[] {
	return listIn(value)
		.flatMap((text) => {
			if (typeof text === 'string') return entriesIn(readLine(text, field));
			throw invalidData(`${field} must be a list of addresses, each as text.`);
		})
		.map((entry) => entry.trim())
		.filter((entry) => entry !== '')
		.map((entry) => readMailbox(entry, field));
}
