import type { FastifyInstance } from 'fastify';
import { CLAIMS_ENDPOINT } from '../../../../core/events';
import type { JsonObject } from '../../../../core/json';
import { claimFor } from '../../flows/events/claim';
import type { Gateway } from '../../flows/gateway';
import { unsubscribe } from '../../flows/events/subscribe';
import { isoTime } from '../../platform/clock';
import {
	detailsOf,
	getSubscription,
	type ClaimDetails,
	type Subscription,
} from '../../records/subscriptions';
import { checkDetails, readPatterns } from '../../services/workflows/claims';
import { recordRoute, routesField, type ById } from './schemas';

const claimSchema = {
	type: 'object',
	required: ['url', 'routes'],
	additionalProperties: false,
	properties: {
		url: { type: 'string', maxLength: 2000 },
		routes: { ...routesField, description: 'Such as "gmail.send" or "gmail.*"' },
		description: { type: 'string', maxLength: 2000 },
		schema: { type: 'object', description: "A JSON Schema for the action's data" },
		read_only: { type: 'boolean' },
		needs_approval: { type: 'boolean' },
	},
};

function present(claim: Subscription): JsonObject {
	const { id, url, events, created_at } = claim;
	return {
		id,
		url,
		routes: JSON.parse(events) as string[],
		...detailsOf(claim),
		created_at: isoTime(created_at),
	};
}

export function claimRoutes(app: FastifyInstance, gateway: Gateway): void {
	const config = { role: 'worker' } as const;
	const { schema } = recordRoute('Have a URL perform routes', claimSchema);
	app.post<{ Body: { url: string; routes: string[] } & ClaimDetails }>(
		CLAIMS_ENDPOINT,
		{ config, schema: { ...schema, params: { type: 'object', properties: {} } } },
		async ({ caller, body: { url, routes, ...details } }) => {
			checkDetails(details);
			const claim = await claimFor(gateway, caller, url, readPatterns(routes), details);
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
