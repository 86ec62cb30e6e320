import type { FastifyInstance } from 'fastify';
import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import { resolveUnknown } from '../../flows/resolveUnknown';
import { listExecutions } from '../../records/executions/read';
import { executedAction, resultOf, type ExecutionRow } from '../../records/executions/row';
import type { ById } from '../rest/schemas';
import { MOST_VALUES } from './card';
import { countValues, fieldsOf } from './fields';
import { commentIn, type Form } from './form';
import { redirectTo, sendPage } from './page';
import { PAGE_SIZE } from './reading';
import { titleOf } from './wording';

function caseOf(execution: ExecutionRow): object {
	const { data } = executedAction(execution);
	return {
		...execution,
		title: titleOf(execution.route),
		cause: resultOf(execution).error?.message,
		fields: countValues(data) > MOST_VALUES / PAGE_SIZE ? undefined : fieldsOf(data),
	};
}

export function unknownRoutes(app: FastifyInstance, gateway: Gateway): void {
	app.get<{ Querystring: JsonObject }>('/unknown', async ({ caller, query }, reply) => {
		const cursor = textOf(query.cursor);
		const filter = { status: 'unknown', limit: String(PAGE_SIZE), cursor };
		const page = await listExecutions(gateway.db, caller, filter);
		return sendPage(reply, 'unknown', {
			cases: page.data.map(caseOf),
			cursor,
			next: page.next_cursor,
		});
	});

	app.post<ById & Form>('/unknown/:id', async ({ caller, params, body = {} }, reply) => {
		const { outcome } = body;
		if (outcome !== 'done' && outcome !== 'not_done')
			throw new HermesError('BAD_REQUEST', 'Choose Done or Not done.');
		await resolveUnknown(gateway, caller, params.id, { outcome, comment: commentIn(body) });
		return redirectTo(reply, '/unknown');
	});
}
