// The formats that generators write and ajv-formats lacks.
import type { Format } from 'ajv';
import { fullFormats } from 'ajv-formats/dist/formats.js';
import { isUrl } from './urlFormat';

type Test = (text: string) => boolean;

function stock(name: keyof typeof fullFormats): Test {
	const format = fullFormats[name] as RegExp | Test | { validate: Test };
	if (format instanceof RegExp) return (text) => format.test(text);
	return typeof format === 'function' ? format : format.validate;
}

/** The international form of a format takes any letter where the plain one takes a Latin one. */
function international(test: Test): Test {
	return (text) => test(text.replace(/[^\p{ASCII}\p{C}\p{Z}]/gu, 'a'));
}

function network(isAddress: Test, bits: number): Test {
	return (text) => {
		const [, address, length] = /^([^/]+)\/(\d{1,3})$/.exec(text) ?? [];
		return !!address && isAddress(address) && Number(length) <= bits;
	};
}

function wholeNumbers(bits: number): Array<[string, Format]> {
	const between = (least: number, most: number): Format => ({
		type: 'number',
		validate: (value: number) => Number.isInteger(value) && value >= least && value <= most,
	});
	return [
		[`int${bits}`, between(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)],
		[`uint${bits}`, between(0, 2 ** bits - 1)],
	];
}

function uuidOfVersion(version: number): Array<[string, Format]> {
	const isUuid = (text: string): boolean => stock('uuid')(text) && text.at(-22) === String(version);
	return [`uuid${version}`, `uuidv${version}`].map((name) => [name, isUuid]);
}

const [ipv4, ipv6, email] = [stock('ipv4'), stock('ipv6'), stock('email')];
const [cidrv4, cidrv6] = [network(ipv4, 32), network(ipv6, 128)];
const anyAddress: Test = (text) => ipv4(text) || ipv6(text);
const anyNetwork: Test = (text) => cidrv4(text) || cidrv6(text);
const integers = Object.fromEntries([8, 16, 32, 64, 128].flatMap(wholeNumbers));

/** They describe a value, and no test goes with them. Known, so that they pass for no misspelling. */
const NOTES =
	'char commonmark decimal decimal128 directory-path double-int emoji ends_with file-path html includes ip-cidr json-string json_string markdown media-range path phone sf-string starts_with template_literal time-delta';

export const FORMATS: Record<string, Format> = {
	...Object.fromEntries(NOTES.split(' ').map((name) => [name, true])),
	...integers,
	...Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8].flatMap(uuidOfVersion)),
	int: integers.int64,
	uint: integers.uint64,
	url: isUrl,
	iri: international(stock('uri')),
	'iri-reference': international(stock('uri-reference')),
	'idn-email': international(email),
	'idn-hostname': international(stock('hostname')),
	'multi-host-uri': /^[a-z][a-z\d+.-]*:\/\/\S+$/i,
	'name-email': (text) => email(/^[^<>]*<([^<>]*)>$/.exec(text)?.[1] ?? text),
	datetime: stock('iso-date-time'),
	'partial-date-time': stock('iso-date-time'),
	'date-time-local': stock('iso-date-time'),
	'partial-time': stock('iso-time'),
	'time-local': stock('iso-time'),
	guid: stock('uuid'),
	e164: /^\+[1-9]\d{1,14}$/,
	base64: (text) => text.length % 4 === 0 && /^[a-z\d+/]*={0,2}$/i.test(text),
	base64url: /^[\w-]*={0,2}$/,
	hex: /^[\da-f]*$/i,
	jwt: /^[\w-]+\.[\w-]+\.[\w-]*$/,
	cuid: /^c[^\s-]{6,}$/i,
	cuid2: /^[\da-z]+$/,
	ulid: /^[\da-hjkmnp-tv-z]{26}$/i,
	xid: /^[\da-v]{20}$/i,
	ksuid: /^[\da-z]{27}$/i,
	nanoid: /^[\w-]+$/,
	mac: /^[\da-f]{2}(?:[:-][\da-f]{2}){5}$/i,
	lowercase: (text) => text === text.toLowerCase(),
	uppercase: (text) => text === text.toUpperCase(),
	cidrv4,
	cidrv6,
	ip: anyAddress,
	ipvanyaddress: anyAddress,
	// Python takes an address by itself for a network too.
	...Object.fromEntries(
		['network', 'interface'].flatMap(
			(kind): Array<[string, Test]> => [
				[`ipv4${kind}`, (text) => ipv4(text) || cidrv4(text)],
				[`ipv6${kind}`, (text) => ipv6(text) || cidrv6(text)],
				[`ipvany${kind}`, (text) => anyAddress(text) || anyNetwork(text)],
			],
		),
	),
};
