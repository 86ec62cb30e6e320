import type { HermesAction } from './action';
import { routesIn, type ApiRoute } from './capabilities';
import { catalog, splitRoute } from './catalog';
import { isObject, textOf, type JsonObject } from './json';
import { checkLists, dataRulesFor, type Policy } from './policy';
import { portableSchema } from './schema/portable';

type Offer = { action: HermesAction; schemas: JsonObject[] };

const RULES = `To act, reply with one JSON object and nothing else:
{"action": "...", "target_service": "...", "operation": "...", "data": {...}}
Take action, target_service and operation from one line of the list below. data must match the JSON Schema under that line.
Add "requires_approval": true if a person should check the action first. You cannot approve an action yourself.
If no action fits, or a required value is unknown, do not invent one: say so in plain words.`;

function offerOf(route: string, { label, schema, isSetUp }: ApiRoute, policy: Policy): Offer[] {
	const action = { action: catalog.get(route)?.label ?? label, ...splitRoute(route), data: {} };
	if (!isSetUp || (checkLists(action, policy) ?? policy.router.checkService(action))) return [];
	const schemas = [schema, ...dataRulesFor(action, policy).map((rule) => rule.schema)];
	return [{ action, schemas: schemas.filter(isObject) }];
}

function describe({ action: { action, target_service, operation }, schemas }: Offer): string {
	const withoutNotes = (key: string, value: unknown): unknown =>
		/^(x-label|x-sensitive|\$schema)$/.test(key) ? undefined : value;
	const rules = schemas.map((schema) => `\n  data: ${JSON.stringify(schema, withoutNotes)}`);
	return `- ${JSON.stringify({ action, target_service, operation })}${rules.join('')}`;
}

function objectOf(properties: JsonObject, more: JsonObject = {}): JsonObject {
	const required = Object.keys(properties);
	return {
		type: 'object',
		required,
		properties: { ...properties, ...more },
		additionalProperties: true,
	};
}

function alternativeOf({ action, schemas }: Offer): JsonObject {
	const only = (text: string): JsonObject => ({ type: 'string', enum: [text] });
	const parts = schemas.map((schema) => ({ ...portableSchema(schema, schema), type: 'object' }));
	const route = { target_service: only(action.target_service), operation: only(action.operation) };
	const data = parts.length > 1 ? { allOf: parts } : (parts[0] ?? { type: 'object' });
	return objectOf({ action: only(action.action), ...route, data });
}

/** What to tell an agent about the routes that the API can perform and the policy lets through. */
export function promptHelp(capabilities: JsonObject, policy: Policy): JsonObject {
	const apiRoutes = routesIn(capabilities);
	const offers = [...apiRoutes].flatMap(([route, offered]) =>
		offerOf(route, offered, { ...policy, apiRoutes }),
	);
	const oneOf = (field: keyof HermesAction): JsonObject => ({
		type: 'string',
		enum: [...new Set(offers.map(({ action }) => textOf(action[field])))],
	});
	const envelope = objectOf(
		{
			action: oneOf('action'),
			target_service: oneOf('target_service'),
			operation: oneOf('operation'),
			data: { type: 'object' },
		},
		{ requires_approval: { type: 'boolean' } },
	);
	if (offers.length === 0) {
		return {
			agent_prompt: 'No action is available. Answer in plain words.',
			action_schema: { not: {} },
		};
	}
	return {
		agent_prompt: `${RULES}\n\n${offers.map(describe).join('\n')}`,
		action_schema: { ...envelope, anyOf: offers.map(alternativeOf) },
	};
}
