import type { HermesAction } from './action';
import { shortPurpose, sizeOf } from './forModel';
import { canonicalJson, isObject, textOf, type Json, type JsonObject } from './json';
import { descriptionIn, offersUnder, type Offer } from './offers';
import type { Policy } from './policy';
import { choiceOf, MOST_IN_SCHEMA, portableSchema } from './schema/portable';
import { escapeRegExp } from './text';

const INSTRUCTIONS = `To act, reply with one JSON object and nothing else:
{"action": "...", "target_service": "...", "operation": "...", "data": {...}}
Take action, target_service and operation from one line of the list below. data must match the JSON Schema under that line.
Add "requires_approval": true if a person should check the action first. You cannot approve an action yourself.
If no action fits, or a required value is unknown, do not invent one: say so in plain words.`;

function describe({ action: { action, target_service, operation }, schemas }: Offer): string {
	const withoutNotes = (key: string, value: unknown): unknown =>
		/^(x-label|x-sensitive|\$schema)$/.test(key) ? undefined : value;
	const shown =
		sizeOf(schemas) <= MOST_IN_SCHEMA
			? schemas
			: [{ description: shortPurpose(descriptionIn(schemas)), ...portableSchema(schemas) }];
	const lines = shown.map((schema) => `\n  data: ${JSON.stringify(schema, withoutNotes)}`);
	return `- ${JSON.stringify({ action, target_service, operation })}${lines.join('')}`;
}

function nameAmong(names: string[]): JsonObject {
	const only = names.length === 1 && `^${escapeRegExp(names[0])}$`;
	return { type: 'string', ...choiceOf(names), ...(only && { pattern: only }) };
}

/** The fields of all the routes, unless two of them give one name different meanings. */
function dataOf(offers: Offer[]): JsonObject {
	const routes = offers.map(({ schemas }) => portableSchema(schemas));
	if (routes.length === 1) return routes[0];
	const fields = new Map<string, JsonObject>();
	for (const [name, field] of routes.flatMap(({ properties }) =>
		Object.entries(properties ?? {}),
	)) {
		const [own, other = own] = [field as JsonObject, fields.get(name)];
		const isSame = canonicalJson(own) === canonicalJson(other);
		if (own.type !== other.type || (!isSame && own.type === 'array')) return { type: 'object' };
		fields.set(name, isSame ? own : { type: own.type });
	}
	return { type: 'object', ...(fields.size > 0 && { properties: Object.fromEntries(fields) }) };
}

/** Without this, the Structured Output Parser would drop a flag or a field that is not named. */
function keepingAll(schema: Json | undefined): JsonObject {
	const { properties, items, ...rest } = schema as JsonObject;
	if (items) return { ...rest, items: keepingAll(items) };
	if (!isObject(properties)) return rest;
	const fields = Object.entries(properties).map(([name, field]) => [name, keepingAll(field)]);
	return {
		...rest,
		properties: Object.fromEntries(fields) as JsonObject,
		additionalProperties: true,
	};
}

/** What to tell an agent about the routes that the API can perform and the policy lets through. */
export function promptHelp(policy: Policy): JsonObject {
	const offers = offersUnder(policy);
	const oneOf = (field: keyof HermesAction): JsonObject =>
		nameAmong([...new Set(offers.map(({ action }) => textOf(action[field])))]);
	const fields = {
		action: oneOf('action'),
		target_service: oneOf('target_service'),
		operation: oneOf('operation'),
		data: dataOf(offers),
	};
	if (offers.length === 0) {
		return {
			agent_prompt: 'No action is available. Answer in plain words.',
			// The parser drops what is not named, so no action gets through it.
			action_schema: {
				type: 'object',
				required: ['answer'],
				properties: { answer: { type: 'string' } },
			},
		};
	}
	return {
		agent_prompt: `${INSTRUCTIONS}\n\n${offers.map(describe).join('\n')}`,
		action_schema: keepingAll({
			type: 'object',
			required: Object.keys(fields),
			properties: { ...fields, requires_approval: { type: 'boolean' } },
		}),
	};
}
