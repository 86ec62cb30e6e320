import { isNamedForEffect } from '../../../../../core/effects';
import { HermesError, messageOf } from '../../../../../core/error';
import { textOf, type JsonObject } from '../../../../../core/json';
import { compileSchema } from '../../../../../core/schema';
import { pathBelow } from '../../../../../core/url';
import { isKeyHeader, METHODS } from '../api';
import type { Route } from '../namedRoute';
import { bodyOf } from './body';
import { dataOf } from './data';
import { NotOffered, type ApiDocument } from './document';
import type { Operation } from './operations';
import { acceptFor, parametersOf, type ApiConfig } from './parameters';

const LONGEST_DESCRIPTION = 500;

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

/** Throws NotOffered. */
function routeFor(document: ApiDocument, operation: Operation, api: ApiConfig): Route {
	const { definition } = operation;
	const method = METHODS.find((known) => known === operation.method);
	if (!method) throw new NotOffered(`${operation.method} is not a method that the gateway sends`);
	const path = operation.path.split('#')[0];
	if (pathBelow(path) instanceof HermesError)
		throw new NotOffered('its path would leave the base URL');
	const parameters = parametersOf(document, operation);
	const body = bodyOf(document, definition, parameters, api.body);
	if (method === 'GET' && body?.isRequired) throw new NotOffered('it needs a body with a GET');
	const sent = method === 'GET' ? undefined : body;
	return {
		api: api.name,
		method,
		path,
		body: sent?.format,
		contentType: sent?.contentType,
		accept: acceptFor(document, definition),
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
		...dataOf(document, path, parameters, sent, api),
	};
}

/** Gives the reason if it cannot be offered. */
export function tryRouteFor(
	document: ApiDocument,
	operation: Operation,
	api: ApiConfig,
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
