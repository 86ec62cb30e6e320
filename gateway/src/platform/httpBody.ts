import { isUtf8 } from 'node:buffer';
import { brotliDecompressSync, unzipSync } from 'node:zlib';
import { HermesError } from '../../../core/error';
import { parseJson } from '../../../core/extract/parse';
import { textOf, type Json } from '../../../core/json';
import { checkValue } from '../../../core/limits';
import { startsAsJson } from '../../../core/refusal';

export type Head = Record<string, unknown>;

const UNPACK = new Map([
	['gzip', unzipSync],
	['x-gzip', unzipSync],
	['deflate', unzipSync],
	['br', brotliDecompressSync],
]);
const TEXT_TYPE = /^text\/|json|[/+]xml$|urlencoded$/;
const CHARSET = /charset=["']?([\w.:-]+)/i;

export const isJson = (head: Head): boolean => /json/i.test(String(head['content-type']));

/** Servers also send text under other types or none, and a refusal in it must still be seen. */
function isFile(bytes: Buffer): boolean {
	const start = bytes.toString('latin1', 0, 1000);
	return start.startsWith('%PDF-') || !(isUtf8(bytes) || startsAsJson(start));
}

/**
 * JSON that could not be stored as it is, such as very deep JSON, is kept as text. Throws for a
 * charset that is not known.
 */
export function readBody(
	packed: Buffer,
	head: Head,
	maxOutputLength: number,
): { body: Json; isUnreadable?: boolean } {
	const unpack = packed.length > 0 && UNPACK.get(textOf(head['content-encoding']).toLowerCase());
	const bytes = unpack ? unpack(packed, { maxOutputLength }) : packed;
	const declared = String(head['content-type'] ?? '');
	const type = declared.split(';')[0].trim().toLowerCase();
	const isText = bytes.length > 0 && TEXT_TYPE.test(type);
	if (!isText && isFile(bytes)) {
		const note = 'The reply is not text, so its content is left out.';
		return { body: { content_type: type, bytes: bytes.length, note } };
	}
	const text = new TextDecoder(isText ? CHARSET.exec(declared)?.[1] : undefined).decode(bytes);
	const parsed = parseJson(text, 'The reply');
	if (!(parsed instanceof HermesError || checkValue(parsed))) return { body: parsed };
	return { body: text, isUnreadable: startsAsJson(text) || (isJson(head) && text.trim() !== '') };
}
