import { fieldsOf, textOf, type Json, type JsonObject } from '../../../../../core/json';
import { namesSignIn } from '../../../platform/config/load';
import { isKeyHeader, type Api } from '../api';
import { placeholdersIn } from '../layout';
import type { Style } from '../styles';
import { followed, NotOffered, type ApiDocument } from './document';
import type { Operation } from './operations';

/** What the config says about the API. */
export type ApiConfig = Pick<Api, 'name' | 'headers' | 'body' | 'idempotency_header'>;

export const JSON_TYPE = /^(?:[\w.-]+\/(?:[\w.*-]+\+)?json|(?:\*|application)\/\*)\s*(?:;|$)/i;

const ALWAYS_SENT = ['accept', 'authorization', 'content-type', 'user-agent', 'x-correlation-id'];
/** Headers that frame the request. */
const FRAMES =
	/^(?:accept-encoding|connection|content-(?:encoding|length)|expect|keep-alive|te|trailer|transfer-encoding|upgrade|via)$/;
/** Headers that say where a request goes, what it does, or for whom. */
const STEERS =
	/host|forward|proxy|origin|method|override|rewrite|destination|target|rout(?:e|ing)|backend|endpoint|region|environment|tenant|account|organi[sz]ation|workspace|project|company|customer|merchant|partner|business|realm|subscription|client|user|role|scope|admin|sudo|impersonat|behalf|assum|(?:^|[_-])(?:as|ip|org|team|app|site|shop|store|path|ur[il])(?:id)?(?:$|[_-])/;
const COLLECTION_STYLES: Record<string, string> = {
	ssv: 'spaceDelimited',
	tsv: 'tabDelimited',
	pipes: 'pipeDelimited',
};

/** An operation's own parameter replaces that of its path. */
export function parametersOf(document: ApiDocument, { definition, path }: Operation): JsonObject[] {
	const undeclared = placeholdersIn(path).map((name) => ({
		in: 'path',
		name,
		type: ['string', 'number'],
	}));
	const all: JsonObject[] = [
		...undeclared,
		...definition.parameters.map((one) => followed(document, one)),
	];
	const keyOf = (one: JsonObject): string =>
		`${one.in} ${one.in === 'header' ? textOf(one.name).toLowerCase() : one.name}`;
	return [...new Map(all.map((one) => [keyOf(one), one])).values()];
}

/** Swagger 2 has the schema's keywords in the parameter itself. */
export function schemaOfParameter(parameter: JsonObject): JsonObject {
	const { schema, content, description } = parameter;
	const rule = schema ?? fieldsOf(Object.values(fieldsOf(content))[0]).schema ?? parameter;
	return { ...fieldsOf(rule), ...(!!description && { description }) };
}

export function styleOf(parameter: JsonObject): Style {
	const { in: where, type, collectionFormat, content, explode } = parameter;
	const usual = where === 'path' || where === 'header' ? 'simple' : 'form';
	if (type)
		return collectionFormat === 'multi' || type === 'object'
			? { style: 'repeated' }
			: { style: COLLECTION_STYLES[textOf(collectionFormat)] ?? usual };
	if (content) return { style: Object.keys(fieldsOf(content)).some(isJson) ? 'json' : 'repeated' };
	const style = textOf(parameter.style) || usual;
	return { style, explode: (explode ?? style === 'form') === true };
}

const isJson = (type: string): boolean => JSON_TYPE.test(type) && !type.includes('*');

/** The style of a form's field, from its entry under `encoding`. */
export function styleOfEncoding(encoding: Json | undefined): Style {
	const { style, explode, contentType } = fieldsOf(encoding);
	if (style !== undefined || explode !== undefined) return styleOf({ style, explode });
	return { style: isJson(textOf(contentType)) ? 'json' : 'repeated' };
}

function isAgentsToSet({ root }: ApiDocument, header: string): boolean {
	const schemes = fieldsOf(fieldsOf(root.components).securitySchemes ?? root.securityDefinitions);
	const signsIn =
		namesSignIn(header) ||
		Object.values(schemes).some((one) => textOf(fieldsOf(one).name).toLowerCase() === header);
	return /^[\w.-]+$/.test(header) && !signsIn && !FRAMES.test(header) && !STEERS.test(header);
}

/**
 * Whether a header is a field of `data`, is always sent with its default, or is none of the route's
 * business. Throws NotOffered for one that is needed and has no value.
 */
export function useOfHeader(
	document: ApiDocument,
	parameter: JsonObject,
	api: ApiConfig,
	hasDefault: boolean,
): 'field' | 'fixed' | 'none' {
	const { in: where, name, required } = parameter;
	const header = where === 'cookie' ? 'cookie' : textOf(name).toLowerCase();
	if (
		ALWAYS_SENT.includes(header) ||
		Object.hasOwn(api.headers, header) ||
		isKeyHeader(api, header)
	)
		return 'none';
	const isField = isAgentsToSet(document, header);
	if (required !== true) return isField ? 'field' : 'none';
	// A condition such as If-Match differs for each call. Any other header may be one that an agent cannot know.
	if (isField && (hasDefault || header.startsWith('if-'))) return 'field';
	if (hasDefault && !namesSignIn(header) && !FRAMES.test(header)) return 'fixed';
	throw new NotOffered(
		`it needs the ${where} ${name}. If that is the same for every call, add it under the API's headers. If it must be new for each action, name it in idempotency_header`,
	);
}

/** What a success may be answered in. Only JSON, if that is among them. */
export function acceptFor(document: ApiDocument, definition: JsonObject): string | undefined {
	const typesOf = (response: Json | undefined): string[] => {
		try {
			return Object.keys(fieldsOf(followed(document, response).content));
		} catch {
			// A reply that the file fails to describe keeps no call from being made.
			return [];
		}
	};
	const types = [
		...[definition.produces ?? document.root.produces ?? []].flat().map(textOf),
		...Object.entries(fieldsOf(definition.responses))
			.filter(([status]) => status.startsWith('2'))
			.flatMap(([, response]) => typesOf(response)),
	].filter((type) => /^[\w.+-]+\/[ -~]+$/.test(type));
	if (types.includes('application/json')) return undefined;
	return types.find(isJson) ?? ([...new Set(types)].join(', ') || undefined);
}
