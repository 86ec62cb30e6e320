import type { FastifyInstance } from 'fastify';
import { ACTIVITY_ENDPOINT, ACTIVITY_STATUSES } from '../../../../core/api';
import { catchUp, filterFor, type ActivityQuery } from '../../flows/activity/activity';
import type { Gateway } from '../../flows/gateway';
import { pageOfActivity } from '../../records/activity/read';
import { pageSizeOf, type PageQuery } from '../../records/pages';
import { presentActivity } from '../words/activity';
import { listRoute } from './schemas';

const text = (description: string): object => ({ type: 'string', maxLength: 500, description });

export function activityRoutes(app: FastifyInstance, gateway: Gateway): void {
	const options = listRoute('List actions, each with its outcome', ACTIVITY_STATUSES, {
		q: text('Starts of words or parts of ids. Quotes find an exact match'),
		from: text('A date or a time'),
		to: text('A date, which is included, or a time'),
		route: text('One route'),
	});
	app.get<{ Querystring: ActivityQuery & PageQuery }>(
		ACTIVITY_ENDPOINT,
		options,
		async ({ caller, query }, reply) => {
			const { q, from, to, route, status, cursor, limit } = query;
			const filter = filterFor(gateway, caller, { q, from, to, route, status, cursor });
			if (!(await catchUp(gateway))) reply.header('X-Hermes-Indexing', 'true');
			const page = await pageOfActivity(gateway.db, filter, pageSizeOf(limit));
			return { ...page, data: page.data.map((row) => presentActivity(row, caller)) };
		},
	);
}
