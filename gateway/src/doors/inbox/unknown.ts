import type { FastifyInstance } from 'fastify';
import { HermesError } from '../../../../core/error';
import { textOf } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import { resolveUnknown } from '../../flows/unclear/resolveUnknown';
import { findExecution, getExecution, listExecutions } from '../../records/executions/read';
import { executedAction, settlementOf, type ExecutionRow } from '../../records/executions/row';
import type { ById } from '../rest/schemas';
import { gistOfData } from '../words/gist';
import { progressOfExecution } from '../words/progress';
import { titleOf } from '../words/wording';
import { MOST_VALUES } from './card';
import { countValues, shownFields } from './fields';
import { commentIn, refusalOf, type Form, type Query } from './form';
import { PAGE_SIZE, redirectTo, sendPage } from './page';

function caseOf(execution: ExecutionRow): object {
	const { data } = executedAction(execution);
	return {
		...execution,
		title: titleOf(execution.route),
		gist: gistOfData(data),
		outcome: progressOfExecution(execution),
		fields: countValues(data) > MOST_VALUES / PAGE_SIZE ? undefined : shownFields(data),
	};
}

export function unknownRoutes(app: FastifyInstance, gateway: Gateway): void {
	app.get<Query>('/unknown', async ({ caller, query }, reply) => {
		const cursor = textOf(query.cursor);
		const filter = { status: 'unknown', limit: String(PAGE_SIZE), cursor };
		const page = await listExecutions(gateway.db, caller, filter);
		const settled = await findExecution(gateway.db, textOf(query.settled));
		return sendPage(reply, 'unknown', {
			settled: settled && caseOf(settled),
			cases: page.data.map(caseOf),
			cursor,
			next: page.next_cursor,
		});
	});

	app.post<ById & Form>('/unknown/:id', async ({ caller, params, body = {} }, reply) => {
		const { outcome } = body;
		if (outcome !== 'done' && outcome !== 'not_done')
			throw new HermesError('BAD_REQUEST', 'Choose Done or Not done.');
		const comment = commentIn(body);
		const refusal = await refusalOf(() =>
			resolveUnknown(gateway, caller, params.id, { outcome, comment }),
		);
		const execution = await getExecution(gateway.db, caller, params.id);
		const isSecondTap =
			settlementOf(execution)?.marked_by === caller.name &&
			(execution.status === 'completed') === (outcome === 'done');
		if (!refusal || isSecondTap) return redirectTo(reply, `/unknown?settled=${execution.id}`);
		const { text, detail = '' } = progressOfExecution(execution);
		throw new HermesError(
			'BAD_REQUEST',
			execution.status === 'unknown' ? refusal : `This is no longer unclear. ${text}. ${detail}`,
		);
	});
}
