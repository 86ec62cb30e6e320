import { isNamedForEffect } from '../../../../../core/effects';
import { HermesError, messageOf } from '../../../../../core/error';
import { fieldsOf, textOf, type JsonObject } from '../../../../../core/json';
import { compileSchema } from '../../../../../core/schema';
import { pathBelow } from '../../../../../core/url';
import { isKeyHeader, METHODS, type Api } from '../api';
import { placeholdersIn, type Place } from '../layout';
import type { Route } from '../namedRoute';
import { bodyOf, fieldsOfBody, schemaOfFields } from './body';
import { followed, NotOffered, type ApiDocument } from './document';
import type { Operation } from './operations';
import { schemaWriter } from './schemas';

/** What the config says about the API. */
type Known = Pick<Api, 'name' | 'headers' | 'body' | 'idempotency_header'>;

const LONGEST_DESCRIPTION = 500;
const ALWAYS_SENT = ['accept', 'authorization', 'content-type', 'user-agent', 'x-correlation-id'];
const SEPARATORS: Record<string, string> = {
	csv: ',',
	ssv: ' ',
	tsv: '\t',
	pipes: '|',
	form: ',',
	spaceDelimited: ' ',
	pipeDelimited: '|',
};

/** An operation's own parameter replaces that of its path. */
function parametersOf(document: ApiDocument, { definition, path }: Operation): JsonObject[] {
	const undeclared = placeholdersIn(path).map((name) => ({
		in: 'path',
		name,
		type: ['string', 'number'],
	}));
	const all: JsonObject[] = [
		...undeclared,
		...definition.parameters.map((one) => followed(document, one)),
	];
	return [...new Map(all.map((one) => [`${one.in} ${one.name}`, one])).values()];
}

function checkSendable(parameters: JsonObject[], api: Known): void {
	for (const { in: where, name, required, style } of parameters) {
		const header = where === 'cookie' ? 'cookie' : textOf(name).toLowerCase();
		const isSent =
			ALWAYS_SENT.includes(header) ||
			Object.hasOwn(api.headers, header) ||
			isKeyHeader(api, header);
		if (required === true && (where === 'header' || where === 'cookie') && !isSent)
			throw new NotOffered(
				`it needs the ${where} ${name}. If that is the same for every call, add it under the API's headers. If it must be new for each action, name it in idempotency_header`,
			);
		if (where === 'path' && (style === 'matrix' || style === 'label'))
			throw new NotOffered(`its path has ${name} in the ${style} style`);
	}
}

function queryPlace({
	name,
	style = 'form',
	explode,
	schema,
	type,
	collectionFormat,
}: JsonObject): Place {
	const place = { in: 'query', name: textOf(name) } as const;
	if (type) return { ...place, separator: SEPARATORS[textOf(collectionFormat) || 'csv'] };
	if (!schema) return place;
	if (style === 'deepObject') return { ...place, objectAs: 'nested' };
	const isExploded = explode ?? style === 'form';
	return isExploded
		? { ...place, objectAs: 'keys' }
		: { ...place, separator: SEPARATORS[textOf(style)] };
}

function descriptionOf({ summary, description }: JsonObject): string {
	const parts = [
		summary,
		textOf(description)
			.trim()
			.split(/\n\s*\n/)[0],
	].map((part) => textOf(part).trim());
	const text = [...new Set(parts.filter(Boolean))].join('. ').replaceAll('.. ', '. ');
	return text.replace(/\s+/g, ' ').slice(0, LONGEST_DESCRIPTION).toWellFormed();
}

/** Throws NotOffered. Of fields with one name, the path keeps it, then the query. */
function routeFor(document: ApiDocument, operation: Operation, api: Known): Route {
	const { definition } = operation;
	const method = METHODS.find((known) => known === operation.method);
	if (!method) throw new NotOffered(`${operation.method} is not a method that the gateway sends`);
	const path = operation.path.split('#')[0];
	if (pathBelow(path) instanceof HermesError)
		throw new NotOffered('its path would leave the base URL');
	const parameters = parametersOf(document, operation);
	checkSendable(parameters, api);
	const body = bodyOf(document, definition, parameters, api.body);
	if (method === 'GET' && body?.isRequired) throw new NotOffered('it needs a body with a GET');

	const writer = schemaWriter(document);
	const places = new Map<string, Place>();
	function fieldFor(place: Place): string {
		let field = place.name;
		const isAnothers = (other?: Place): boolean =>
			!!other && (other.in !== place.in || other.name !== place.name);
		while (isAnothers(places.get(field))) field = `${place.in.replace(' ', '_')}_${field}`;
		places.set(field, place);
		return field;
	}

	const inAddress = [
		...parameters.filter(
			(one) => one.in === 'path' && placeholdersIn(path).includes(textOf(one.name)),
		),
		...parameters.filter((one) => one.in === 'query'),
	].map((parameter) => {
		const isInPath = parameter.in === 'path';
		const { schema, content, description, required } = parameter;
		const rule = schema ?? fieldsOf(Object.values(fieldsOf(content))[0]).schema ?? parameter;
		return {
			field: fieldFor(
				isInPath ? { in: 'path', name: textOf(parameter.name) } : queryPlace(parameter),
			),
			rule: writer.write({ ...fieldsOf(rule), ...(!!description && { description }) }),
			isRequired: isInPath || required === true,
		};
	});
	const sent = method === 'GET' ? undefined : body;
	const inBody =
		sent && fieldsOfBody(document, writer, sent.schema, (name) => fieldFor({ in: 'body', name }));
	if (sent && !inBody) {
		const field = fieldFor({ in: 'whole body', name: 'body' });
		inAddress.push({ field, rule: writer.write(sent.schema), isRequired: sent.isRequired });
	}
	const schema = schemaOfFields({
		choices: [],
		...inBody,
		properties: {
			...Object.fromEntries(inAddress.map(({ field, rule }) => [field, rule])),
			...inBody?.properties,
		},
		required: [
			...inAddress.filter((one) => one.isRequired).map(({ field }) => field),
			...(inBody?.required ?? []),
		],
	});
	return {
		api: api.name,
		method,
		path,
		body: sent?.format,
		contentType: sent?.contentType,
		keyHeaders: parameters
			.filter((one) => one.in === 'header')
			.map(({ name }) => textOf(name).toLowerCase())
			.filter((name) => isKeyHeader(api, name)),
		// A name that was made from the method starts with "get", whatever the operation does.
		...(method === 'GET' &&
			isNamedForEffect(operation.definition.operationId ? operation.name : '', operation.path) && {
				read_only: false,
			}),
		description: descriptionOf(definition),
		schema: {
			type: 'object',
			...schema,
			...(Object.keys(writer.$defs).length > 0 && { $defs: writer.$defs }),
		},
		layout: { places, others: inBody ? 'body' : 'nowhere' },
	};
}

/** Gives the reason if it cannot be offered. */
export function tryRouteFor(
	document: ApiDocument,
	operation: Operation,
	api: Known,
): Route | string {
	try {
		const route = routeFor(document, operation, api);
		compileSchema(route.schema);
		return route;
	} catch (error) {
		return error instanceof NotOffered
			? error.message
			: `its schema is broken: ${messageOf(error)}`;
	}
}
