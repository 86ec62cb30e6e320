import type { FastifyInstance } from 'fastify';
import { ALL_EVENTS, EVENTS, SUBSCRIPTIONS_ENDPOINT } from '../../../../core/events';
import type { JsonObject } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import { subscribe, unsubscribe } from '../../flows/subscribe';
import { isoTime } from '../../platform/clock';
import { getSubscription, type Subscription } from '../../records/subscriptions';
import { recordRoute, type ById } from './schemas';

const subscriptionSchema = {
	type: 'object',
	required: ['url'],
	// A misspelt `events` would otherwise subscribe to everything.
	additionalProperties: false,
	properties: {
		url: { type: 'string', maxLength: 2000 },
		events: {
			type: 'array',
			minItems: 1,
			items: { enum: [ALL_EVENTS, ...Object.keys(EVENTS)] },
			description: 'By default "*": every type, also future ones',
		},
	},
};

function present({ id, url, events, created_at }: Subscription): JsonObject {
	return { id, url, events: JSON.parse(events) as string[], created_at: isoTime(created_at) };
}

export function subscriptionRoutes(app: FastifyInstance, gateway: Gateway): void {
	const { schema } = recordRoute('Subscribe a URL to events', subscriptionSchema);
	app.post<{ Body: { url: string; events?: string[] } }>(
		SUBSCRIPTIONS_ENDPOINT,
		{ schema: { ...schema, params: { type: 'object', properties: {} } } },
		async ({ caller, body }) => {
			const subscription = await subscribe(gateway, caller, body.url, body.events ?? [ALL_EVENTS]);
			return { ...present(subscription), secret: subscription.secret };
		},
	);

	const byId = `${SUBSCRIPTIONS_ENDPOINT}/:id`;
	app.get<ById>(byId, recordRoute('Get a subscription'), async ({ caller, params }) =>
		present(await getSubscription(gateway.db, caller, params.id)),
	);
	app.delete<ById>(byId, recordRoute('Delete a subscription'), async ({ caller, params }) =>
		present(await unsubscribe(gateway, caller, params.id)),
	);
}
