import type { FastifyInstance } from 'fastify';
import { headerSafe } from '../../../../core/api';
import { ALL_EVENTS, EVENTS, SUBSCRIPTIONS_ENDPOINT } from '../../../../core/events';
import type { JsonObject } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import {
	releaseSubscription,
	subscribe,
	unsubscribe,
	unsubscribeLater,
} from '../../flows/events/subscribe';
import { isoTime } from '../../platform/clock';
import { detailsOf, getSubscription, type Subscription } from '../../records/subscriptions';
import { readPatterns } from '../../services/workflows/claims';
import { recordRoute, routesField, type ById } from './schemas';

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
		routes: {
			...routesField,
			description: 'Only approvals and executions of these, such as "gmail.*"',
		},
	},
};

function present(subscription: Subscription): JsonObject {
	const { id, url, events, created_at } = subscription;
	return {
		id,
		url,
		events: JSON.parse(events) as string[],
		...detailsOf(subscription),
		created_at: isoTime(created_at),
	};
}

export function subscriptionRoutes(app: FastifyInstance, gateway: Gateway): void {
	const { schema } = recordRoute('Subscribe a URL to events', subscriptionSchema);
	app.post<{ Body: { url: string; events?: string[]; routes?: string[] } }>(
		SUBSCRIPTIONS_ENDPOINT,
		{ schema: { ...schema, params: { type: 'object', properties: {} } } },
		async ({ caller, body }) => {
			const routes = body.routes?.length ? readPatterns(body.routes) : undefined;
			const subscription = await subscribe(gateway, caller, body.url, body.events ?? [ALL_EVENTS], {
				routes,
			});
			return { ...present(subscription), secret: subscription.secret };
		},
	);

	const byId = `${SUBSCRIPTIONS_ENDPOINT}/:id`;
	app.get<ById>(byId, recordRoute('Get a subscription'), async ({ caller, params }) =>
		present(await getSubscription(gateway.db, caller, params.id)),
	);
	const later = {
		enum: ['true', 'false'],
		description: 'Keep it for 10 minutes, in case its URL subscribes again',
	};
	const querystring = { type: 'object', properties: { later } };
	app.delete<ById & { Querystring: { later?: string } }>(
		byId,
		{ schema: { ...recordRoute('Delete a subscription').schema, querystring } },
		async ({ caller, params, query }) => {
			const end = query.later === 'true' ? unsubscribeLater : unsubscribe;
			return present(await end(gateway, caller, params.id));
		},
	);
}

/** Needs no key, since the one that made the subscription may be gone. */
export function releaseRoute(app: FastifyInstance, gateway: Gateway): void {
	const { schema } = recordRoute('Delete a subscription or claim by its secret', {
		type: 'object',
		required: ['proof'],
		properties: { proof: { type: 'string', description: 'The SHA-256 of its secret, in hex' } },
	});
	app.post<ById & { Body: { proof: string } }>(
		`${SUBSCRIPTIONS_ENDPOINT}/:id/release`,
		{ schema: { ...schema, security: [] } },
		async ({ params, body }) => {
			await releaseSubscription(gateway, headerSafe(params.id), body.proof);
			return { id: params.id };
		},
	);
}
