import type { FastifyInstance } from 'fastify';
import { CLAIMS_ENDPOINT } from '../../../../core/events';
import type { JsonObject } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import { subscribe, unsubscribe } from '../../flows/subscribe';
import { isoTime } from '../../platform/clock';
import { getSubscription, type Subscription } from '../../records/subscriptions';
import { readPatterns } from '../../services/workflows/claims';
import { recordRoute, type ById } from './schemas';

const claimSchema = {
	type: 'object',
	required: ['url', 'routes'],
	additionalProperties: false,
	properties: {
		url: { type: 'string', maxLength: 2000 },
		routes: {
			type: 'array',
			maxItems: 100,
			items: { type: 'string', maxLength: 200 },
			description: 'Such as "gmail.send" or "gmail.*"',
		},
	},
};

function present({ id, url, events, created_at }: Subscription): JsonObject {
	return { id, url, routes: JSON.parse(events) as string[], created_at: isoTime(created_at) };
}

export function claimRoutes(app: FastifyInstance, gateway: Gateway): void {
	const config = { role: 'worker' } as const;
	const { schema } = recordRoute('Have a URL perform routes', claimSchema);
	app.post<{ Body: { url: string; routes: string[] } }>(
		CLAIMS_ENDPOINT,
		{ config, schema: { ...schema, params: { type: 'object', properties: {} } } },
		async ({ caller, body }) => {
			const claim = await subscribe(gateway, caller, body.url, readPatterns(body.routes));
			return { ...present(claim), secret: claim.secret };
		},
	);

	const byId = `${CLAIMS_ENDPOINT}/:id`;
	app.get<ById>(byId, { config, ...recordRoute('Get a claim') }, async ({ caller, params }) =>
		present(await getSubscription(gateway.db, caller, params.id)),
	);
	app.delete<ById>(byId, { config, ...recordRoute('Delete a claim') }, async ({ caller, params }) =>
		present(await unsubscribe(gateway, caller, params.id)),
	);
}
