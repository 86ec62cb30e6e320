import type { FastifyInstance } from 'fastify';
import { EXECUTION_STATUSES } from '../../../core/api';
import type { Gateway } from '../gateway';
import { listRoute, recordRoute, type ById } from '../http/schemas';
import { listRecords, type PageQuery } from '../store/records';
import { getExecution, presentExecution, type ExecutionRow } from './record';

export function executionRoutes(app: FastifyInstance, { db }: Gateway): void {
	app.get<{ Querystring: PageQuery }>(
		'/v1/executions',
		listRoute('List executions', EXECUTION_STATUSES),
		async ({ caller, query }) => {
			const page = await listRecords<ExecutionRow>(db, 'executions', caller, query);
			return { ...page, data: page.data.map(presentExecution) };
		},
	);

	app.get<ById>('/v1/executions/:id', recordRoute('Get an execution'), async ({ caller, params }) =>
		presentExecution(await getExecution(db, caller, params.id)),
	);
}
