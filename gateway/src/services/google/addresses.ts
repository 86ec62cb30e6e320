import { textOf, type Json } from '../../../../core/json';
import { invalidData } from '../service';

export type Mailbox = { name: string; address: string };

const LONGEST_ENTRY = 500;
const ENTRY = /(?:"[^"]*"|[^,;])+/g;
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

/** Reads a string or a list of strings, each with any number of addresses. */
export function readAddresses(value: Json | undefined, field: string): Mailbox[] {
	return [value ?? []]
		.flat()
		.flatMap((text) => readLine(text, field).match(ENTRY) ?? [])
		.map((entry) => entry.trim())
		.filter((entry) => entry !== '')
		.map((entry) => readMailbox(entry, field));
}
