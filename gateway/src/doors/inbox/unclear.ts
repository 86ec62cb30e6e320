import type { FastifyInstance, FastifyReply } from 'fastify';
import { HermesError } from '../../../../core/error';
import { textOf } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import { resolveUnknown, type Resolution } from '../../flows/unclear/resolveUnknown';
import type { Caller } from '../../policy/caller';
import { findExecutions, getExecution, listExecutions } from '../../records/executions/read';
import { executedAction, settlementOf, type ExecutionRow } from '../../records/executions/row';
import { gistOfData } from '../words/gist';
import { progressOfExecution } from '../words/progress';
import { titleOf } from '../words/wording';
import { MOST_VALUES } from './card';
import { countValues, shownFields } from './fields';
import { commentIn, idsIn, listOf, refusalOf, type Form, type Query } from './form';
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

async function sendUnclear(
	{ db }: Gateway,
	reply: FastifyReply,
	cursor: string,
	answered: string[],
	refusals: Array<string | undefined> = [],
): Promise<FastifyReply> {
	const filter = { status: 'unknown', limit: String(PAGE_SIZE) };
	const { caller } = reply.request;
	const asked = await listExecutions(db, caller, { ...filter, cursor });
	// The last page may have been answered away.
	const isGone = asked.data.length === 0;
	const page = isGone ? await listExecutions(db, caller, filter) : asked;
	const executions = await findExecutions(db, answered);
	return sendPage(reply, 'unclear', {
		settled: answered.flatMap((id, index) => {
			const execution = executions.get(id);
			return execution ? { ...caseOf(execution), refused: refusals[index] } : [];
		}),
		cases: page.data.map(caseOf),
		cursor: isGone ? '' : cursor,
		next: page.next_cursor,
	});
}

/** Gives the reason if the answer was not taken. */
async function answer(
	gateway: Gateway,
	caller: Caller,
	id: string,
	resolution: Resolution,
): Promise<string | undefined> {
	const refusal = await refusalOf(() => resolveUnknown(gateway, caller, id, resolution));
	const execution = await getExecution(gateway.db, caller, id);
	const isSecondTap =
		settlementOf(execution)?.marked_by === caller.name &&
		(execution.status === 'completed') === (resolution.outcome === 'done');
	if (!refusal || isSecondTap) return undefined;
	return execution.status === 'unknown' ? refusal : 'This is no longer unclear.';
}

export function unclearPages(app: FastifyInstance, gateway: Gateway): void {
	app.get<Query>('/unknown', ({ query }, reply) =>
		sendUnclear(gateway, reply, textOf(query.cursor), listOf(query.settled).slice(0, PAGE_SIZE)),
	);

	// A card's own form names it in the path, and the bar names those that are ticked.
	app.post<{ Params: { id?: string } } & Form>(
		'/unknown/:id?',
		async ({ caller, params, body = {} }, reply) => {
			const { outcome } = body;
			if (outcome !== 'done' && outcome !== 'not_done')
				throw new HermesError('BAD_REQUEST', 'Choose Done or Not done.');
			const ids = params.id ? [params.id] : idsIn(body);
			if (ids.length === 0 || ids.length > PAGE_SIZE)
				throw new HermesError('BAD_REQUEST', `Select 1 to ${PAGE_SIZE} actions first.`);
			// A wrong id stops the form before anything in it is answered.
			for (const id of ids) await getExecution(gateway.db, caller, id);
			const resolution = { outcome, comment: commentIn(body) } as const;
			const refusals = await Promise.all(ids.map((id) => answer(gateway, caller, id, resolution)));
			const cursor = textOf(body.cursor);
			if (refusals.some(Boolean))
				return sendUnclear(gateway, reply.code(409), cursor, ids, refusals);
			const query = new URLSearchParams({ cursor });
			for (const id of ids) query.append('settled', id);
			const anchor = /^\w+$/.test(textOf(body.next)) ? `#${textOf(body.next)}` : '';
			return redirectTo(reply, `/unknown?${query}${anchor}`);
		},
	);
}
