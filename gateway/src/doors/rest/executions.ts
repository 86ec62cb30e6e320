import type { FastifyInstance } from 'fastify';
import { EXECUTION_STATUSES } from '../../../../core/api';
import { MAX_REASON } from '../../../../core/limits';
import type { Gateway } from '../../flows/gateway';
import { resolveUnknown, type Resolution } from '../../flows/unclear/resolveUnknown';
import { getExecution, listExecutions } from '../../records/executions/read';
import { presentExecution } from '../../records/executions/row';
import type { PageQuery } from '../../records/pages';
import { listRoute, recordRoute, type ById } from './schemas';

const resolutionSchema = {
	type: 'object',
	required: ['outcome'],
	additionalProperties: false,
	properties: {
		outcome: { enum: ['done', 'not_done'] },
		comment: { type: 'string', maxLength: MAX_REASON },
	},
};

export function executionRoutes(app: FastifyInstance, gateway: Gateway): void {
	const { db } = gateway;

	app.post<ById & { Body: Resolution }>(
		'/v1/executions/:id/resolution',
		{
			...recordRoute('Mark an unknown outcome as done or not done', resolutionSchema),
			config: { role: 'approver' },
		},
		async ({ caller, params, body }) =>
			presentExecution(await resolveUnknown(gateway, caller, params.id, body)),
	);

	app.get<{ Querystring: PageQuery }>(
		'/v1/executions',
		listRoute('List executions', EXECUTION_STATUSES),
		async ({ caller, query }) => {
			const page = await listExecutions(db, caller, query);
			return { ...page, data: page.data.map(presentExecution) };
		},
	);

	app.get<ById>('/v1/executions/:id', recordRoute('Get an execution'), async ({ caller, params }) =>
		presentExecution(await getExecution(db, caller, params.id)),
	);
}
