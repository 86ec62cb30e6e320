import { isObject, type Json } from './json';

const DOMAIN = '[\\p{L}\\p{N}\\p{M}_.。-]';
// It starts at the @ and looks back from there, so that a long text takes no longer than its length.
const ADDRESS = new RegExp(
	`@(?<=([^\\s,;:<>"()[\\]@/?]{0,64})@)( ?)(\\[[^\\]]{1,60}\\]|${DOMAIN}{1,255})`,
	'gu',
);
const PART_OF_ADDRESS = new RegExp(
	`^(?:[^\\s@]*@${DOMAIN}*|${DOMAIN}{1,255}\\.\\p{L}{2,63})$`,
	'u',
);

/** As a mail library sends it, so that look-alike letters name the domain that they lead to. */
function plainDomain(domain: string): string {
	const sent = /^[ -~]*$/.test(domain)
		? domain
		: (URL.parse(`http://${domain}`)?.hostname ?? domain);
	return sent.toLowerCase();
}

/** One spelling for an email address, its `@domain` or a phone number. Any other text stays as it is. */
export function plainRecipient(text: string): string {
	if (/^\+[\d ().-]+$/.test(text)) return text.replace(/[^+\d]/g, '');
	const [, name, domain] = /^([^\s@]*)@([^\s@]+)$/.exec(text) ?? [];
	return domain ? `${name.toLowerCase()}@${plainDomain(domain)}` : text;
}

/** The plain form of a rule's value if it is an address, a part of one or a domain. */
export function asAddressPart(value: string): string | undefined {
	const text = value.trim().normalize('NFKC');
	if (!PART_OF_ADDRESS.test(text)) return undefined;
	return text.includes('@') ? plainRecipient(text).toLowerCase() : plainDomain(text);
}

/** With the escapes of JSON, URLs and HTML undone, as the system at the other end may undo them. */
function unescaped(text: string): string {
	return text
		.replace(/\\u([\da-f]{4})|%([0-7][\da-f])|&#x([\da-f]{1,4});|&#(\d{1,4});/gi, (_, ...codes) =>
			String.fromCharCode(codes[3] ?? parseInt(codes[0] ?? codes[1] ?? codes[2], 16)),
		)
		.replace(/\\[nrt]/g, ' ')
		.normalize('NFKC')
		.replace(/\p{Default_Ignorable_Code_Point}|\([^()@]{0,200}\)/gu, '');
}

/** Every email address in a text, in its plain form. */
export function addressesIn(text: string): string[] {
	return [...unescaped(text).matchAll(ADDRESS)].flatMap(([, name, space, written]) => {
		const domain = written.replace(/(?<![.。])[.。]+$/, '');
		// Neither "@ana" nor "3 @ 4.50" is an address.
		const isAddress = name && !space ? domain : /[.。]\p{L}{2}/u.test(domain);
		return isAddress ? plainRecipient(`${name.replace(/^'/, '')}@${domain}`) : [];
	});
}

/** The entries of a text that lists recipients, without the names before their addresses. */
export function entriesIn(text: string): string[] {
	return unescaped(text)
		.replace(/(?<=^|[,;["])[^@<>]{0,200}<([^<>]{1,320})>/g, '$1')
		.split(/[,;\n]/)
		.map((entry) => plainRecipient(entry.replace(/["[\]]/g, '').trim()))
		.filter(Boolean);
}

export function textsIn(value: Json | undefined): string[] {
	if (typeof value === 'string') return [value];
	if (Array.isArray(value)) return value.flatMap(textsIn);
	return isObject(value)
		? Object.entries(value).flatMap(([name, entry]) => [name, ...textsIn(entry)])
		: [];
}

/** Whom an action reaches, where no service says: every address in its data, and whatever it lists under `recipients`. */
export function recipientsIn(data: Json): string[] {
	const listed = [isObject(data) ? (data.recipients ?? []) : []]
		.flat()
		.filter((entry) => typeof entry !== 'object')
		.flatMap((entry) => entriesIn(String(entry)));
	return [...new Set([...textsIn(data).flatMap(addressesIn), ...listed])];
}
