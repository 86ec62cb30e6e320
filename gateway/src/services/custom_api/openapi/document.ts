import { messageOf } from '../../../../../core/error';
import { fieldsOf, isObject, type Json, type JsonObject } from '../../../../../core/json';

export type ApiDocument = {
	root: JsonObject;
	/** What a `$ref` points to. Throws the reason if it cannot be followed. */
	resolve(reference: string): JsonObject;
};

/** Why one operation cannot be offered. The rest of its file still can. */
export class NotOffered extends Error {}

const NAMES_A_FILE = /"\$ref":"(?!#|https?:)/;
const LOCAL_ONLY = { resolve: { http: false as const } };

/** Reads JSON or YAML, with the files that it refers to. Nothing is fetched. */
export async function readDocument(file: string): Promise<ApiDocument> {
	if (/^[a-z]+:\/\//i.test(file))
		throw new Error('An OpenAPI file is not fetched. Download it, and give the path of the copy.');
	// Loaded here, since most gateways have no such file.
	const { $RefParser } = await import('@apidevtools/json-schema-ref-parser');
	const parser = new $RefParser();
	let root: unknown;
	try {
		root = await parser.parse(file, LOCAL_ONLY);
		// Only when needed, since it goes through every reference of a file that may be huge.
		if (NAMES_A_FILE.test(JSON.stringify(root))) root = await parser.bundle(file, LOCAL_ONLY);
	} catch (error) {
		throw new Error(`${file} cannot be read. ${messageOf(error).split('\n')[0]}`);
	}
	if (!isObject(root) || !(/^3\./.test(String(root.openapi)) || /^2/.test(String(root.swagger))))
		throw new Error(`${file} is no OpenAPI 3 or Swagger 2 file: it has no such version number.`);
	const resolved = new Map<string, JsonObject>();
	return {
		root,
		resolve(reference) {
			if (!reference.startsWith('#'))
				throw new NotOffered(`it refers to ${reference}, and only local files are read`);
			try {
				const part = resolved.get(reference) ?? fieldsOf(parser.$refs.get(reference, LOCAL_ONLY));
				resolved.set(reference, part);
				return part;
			} catch {
				throw new NotOffered(`it refers to ${reference}, which is not in the file`);
			}
		},
	};
}

/** The part itself, or the one that it refers to. */
export function followed(document: ApiDocument, part: Json | undefined): JsonObject {
	const { $ref, ...own } = fieldsOf(part);
	return typeof $ref === 'string' ? { ...document.resolve($ref), ...own } : fieldsOf(part);
}
