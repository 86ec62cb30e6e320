import type { RouteShorthandOptions } from 'fastify';
import envelope from '../../../../schemas/action.json';
import { fieldsOf, type JsonObject } from '../../../../core/json';
import { checkValue } from '../../../../core/limits';
import { OTHER_STATUSES, SUCCESS_STATUSES } from '../../../../core/result';
import { shippedSchema, validationError } from '../../../../core/schema';

export type ById = { Params: { id: string } };

const text = { type: 'string' };
export const routesField = {
	type: 'array',
	maxItems: 100,
	items: { type: 'string', maxLength: 200 },
};

const resultFields = {
	success: { type: 'boolean' },
	status: { enum: [...SUCCESS_STATUSES, ...OTHER_STATUSES] },
	action: text,
	target_service: text,
	operation: text,
	result: {},
	error: {
		type: ['object', 'null'],
		properties: { code: text, message: text, details: { type: 'object' } },
	},
	approval_required: { type: 'boolean' },
	correlation_id: text,
	idempotency_key: text,
	executed_at: { type: 'string', format: 'date-time' },
};
const result = { type: 'object', required: Object.keys(resultFields), properties: resultFields };
const refusals = { '4xx': { description: 'A refusal', ...result } };

const context = {
	type: 'object',
	description: 'What the workflow knows, up to 64 kB. Never let a model write it',
};

const repeat_same = {
	type: 'array',
	items: text,
	description:
		'The fields that make two actions the same, for on_repeat. Never let a model write it',
};

export function actionRoute(summary: string, status = 200, moreFields = {}): RouteShorthandOptions {
	return {
		config: { role: 'agent' },
		// The schema documents the body; readAction checks it, with the node's own rules.
		validatorCompiler: () => () => true,
		schema: {
			summary,
			body: {
				...envelope,
				properties: { ...envelope.properties, context, repeat_same, ...moreFields },
			},
			headers: {
				type: 'object',
				properties: { 'idempotency-key': text, 'x-correlation-id': text },
			},
			response: { [status]: { description: 'The result', ...result }, ...refusals },
		},
	};
}

/** Gives the function that throws if the fields which a body has beside its action are faulty. */
export function bodyCheck(properties: JsonObject, required: string[]): (body: unknown) => void {
	const faultsIn = shippedSchema({ type: 'object', required, properties });
	return (body) => {
		const fault = checkValue(body) ?? validationError(faultsIn(fieldsOf(body), ''));
		if (fault) throw fault;
	};
}

export function recordRoute(summary: string, body?: object): RouteShorthandOptions {
	const params = { type: 'object', properties: { id: text } };
	const response = { 200: { description: 'The record', type: 'object' }, ...refusals };
	return { schema: { summary, params, response, ...(body && { body }) } };
}

export function listRoute(
	summary: string,
	statuses: readonly string[],
	filters = {},
): RouteShorthandOptions {
	const properties = {
		...filters,
		status: { enum: statuses },
		limit: { type: 'string', pattern: '^[1-9][0-9]*$', description: '50 by default, at most 200' },
		cursor: {
			type: 'string',
			pattern: '^\\w*$',
			description: 'The next_cursor of the page before',
		},
	};
	const page = {
		description: 'One page, newest first',
		type: 'object',
		properties: { data: { type: 'array' }, next_cursor: { type: ['string', 'null'] } },
	};
	return {
		schema: {
			summary,
			querystring: { type: 'object', properties },
			response: { 200: page, ...refusals },
		},
	};
}
