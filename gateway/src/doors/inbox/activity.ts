import type { FastifyInstance } from 'fastify';
import { Readable } from 'node:stream';
import { HermesError, type ErrorBody } from '../../../../core/error';
import { fieldsOf, isObject, textOf, type JsonObject } from '../../../../core/json';
import { catchUp, filterFor, type ActivityQuery } from '../../flows/activity/activity';
import type { Gateway } from '../../flows/gateway';
import { knownRoutes } from '../../flows/actions/routeRegistry';
import { ENVIRONMENTS } from '../../policy/caller';
import {
	countBatch,
	findActivity,
	isFolded,
	pageOfActivity,
	type Activity,
} from '../../records/activity/read';
import { isReplayedRepeat, type ActivityRow, type Would } from '../../records/activity/row';
import { findApproval } from '../../records/approvals/read';
import { readApprovers } from '../../records/approvers';
import { withEntries, type Entry } from '../../records/audit/entries';
import { findBatch } from '../../records/batches';
import { readKeys } from '../../records/keys';
import { valuesIn } from '../../platform/searchText';
import type { ById } from '../rest/schemas';
import { authorityOf, STATUS_WORDS, wouldInWords } from '../words/activity';
import { gistOfData } from '../words/gist';
import { inPlainWords } from '../words/progress';
import { ruleInWords } from '../words/reasons';
import { titleOf } from '../words/wording';
import { activityFile } from './activityFile';
import { MOST_VALUES } from './card';
import { changeBetween, countValues, shownFields, type Field } from './fields';
import { lineIn, seqIn, type Query } from './form';
import { PAGE_SIZE, sendPage } from './page';

const FILTERS = [
	'q',
	'from',
	'to',
	'route',
	'requester',
	'person',
	'status',
	'environment',
] as const;

function filtersIn(query: JsonObject): ActivityQuery {
	return Object.fromEntries(
		FILTERS.map((name) => [name, lineIn(query, name)]).filter(([, value]) => value),
	);
}

function rowInWords(row: Activity): object {
	const { route, action, status } = row;
	return {
		...row,
		title: route ? titleOf(route) : 'An unreadable request',
		gist: action ? gistOfData(action.data) : 'Its content is not kept',
		forWhom: gistOfData(action?.context ?? {}),
		path: `/activity/${row.seq}`,
		badges: [STATUS_WORDS[status]],
		authority: authorityOf(row),
	};
}

/** Once retention has removed a batch, its actions are still here. */
async function batchInWords({ db }: Gateway, row: Activity, id: string): Promise<object> {
	const [batch, counts] = await Promise.all([findBatch(db, id), countBatch(db, id)]);
	const total = counts.reduce((sum, { count }) => sum + count, 0).toLocaleString('en');
	return {
		...row,
		path: batch ? `/batches/${id}` : `/activity?q=${id}`,
		title: `A ${batch?.kind ?? 'batch'} of ${total}: ${batch?.title ?? titleOf(row.route)}`,
		badges: counts.map(({ status, count }) => {
			const [tone, text] = STATUS_WORDS[status];
			return [tone, `${text}: ${count.toLocaleString('en')}`];
		}),
	};
}

function entryInWords({ type, actor, facts, payload }: Entry): string {
	if (isReplayedRepeat({ type, facts }))
		return `${actor} sent what had been sent before, and got the result from then. Nothing ran again.`;
	if (type === 'action.refused' && facts.code === 'GATEWAY_PAUSED')
		return `${actor} sent it while Hermes was paused, so it did not run then.`;
	const { comment, error, result, message } = fieldsOf(payload);
	const said = comment ? `: ${textOf(comment)}` : '.';
	const why = facts.rule ? ruleInWords(textOf(facts.rule)) : textOf(facts.code);
	const problem = isObject(error) ? ` ${inPlainWords(error as ErrorBody)}` : '';
	const note =
		isObject(result) && result.marked_by && result.comment ? ` ${textOf(result.comment)}` : '';
	const ended = STATUS_WORDS[facts.status as ActivityRow['status']]?.[1];
	const sentences: Record<string, string> = {
		'action.refused':
			facts.code === 'APPROVAL_REQUIRED'
				? `${actor} sent it, and it was held: ${why}.`
				: `${actor} sent it, and it was refused (${textOf(facts.code)}).`,
		'action.replayed': `${actor} sent it again, and got the same answer.`,
		'approval.requested': `${actor} asked for approval.`,
		'approval.allowed': `It was allowed by ${why}.`,
		'approval.edited': `${actor} edited it.`,
		'approval.voted': `${actor} approved it, and more were needed${said}`,
		'approval.approved': `${actor} approved it${said}`,
		'approval.rejected': `${actor} rejected it${said}`,
		'approval.reopened':
			`It went back to waiting, for something that its approvers had not been shown. ${textOf(message)}`.trim(),
		'approval.returned': 'Its approval was kept for another try.',
		'approval.vote_withdrawn': `${actor} took back an approval that had counted.`,
		'approval.withdrawn': `${actor} withdrew the approval${said}`,
		'approval.expired': 'It expired.',
		'approval.escalated': `It was escalated to ${valuesIn(facts.to).join(', ')}.`,
		'decision.refused': `A decision by ${actor} was refused.${problem}`,
		'execution.started': facts.approval_id
			? 'It started.'
			: facts.would
				? `${actor} ran it. ${wouldInWords(facts.would as Would, textOf(facts.rule))}.`
				: `${actor} sent it, and it was allowed by ${why}.`,
		'execution.finished': `${actor === 'gateway' ? '' : `${actor} looked. `}${ended}.${problem}${note}`,
	};
	return sentences[type] ?? `${actor}: ${type}`;
}

const shownWhole = (values: JsonObject | undefined): Field[] =>
	shownFields(
		countValues(values) > MOST_VALUES ? { '': 'Too many values to show here.' } : (values ?? {}),
	);

export function activityPages(app: FastifyInstance, gateway: Gateway): void {
	const { db } = gateway;

	app.get<Query>('/activity', async ({ caller, query }, reply) => {
		const typed = filtersIn(query);
		const filter = {
			...filterFor(gateway, caller, { ...typed, cursor: textOf(query.cursor) }),
			foldsBatches: true,
		};
		const isCurrent = await catchUp(gateway);
		const page = await pageOfActivity(db, filter, PAGE_SIZE);
		const keys = (await readKeys(db)).filter(({ role }) => role === 'agent');
		return sendPage(reply, 'activity', {
			typed,
			query: String(new URLSearchParams(typed)),
			rows: await Promise.all(
				page.data.map((row) =>
					row.batch_id && isFolded(filter)
						? batchInWords(gateway, row, row.batch_id)
						: rowInWords(row),
				),
			),
			next: page.next_cursor,
			cursor: filter.cursor,
			isCurrent,
			routes: await knownRoutes(gateway),
			requesters: [...new Set(keys.map(({ name }) => name))].sort(),
			people: [...(await readApprovers(db, gateway)).current].sort(),
			statuses: Object.entries(STATUS_WORDS).map(([status, [, text]]) => [status, text]),
			environments: ENVIRONMENTS,
		});
	});

	app.get<Query>('/activity.csv', async ({ caller, query }, reply) => {
		const filter = filterFor(gateway, caller, filtersIn(query));
		if (!(await catchUp(gateway)))
			throw new HermesError(
				'BAD_REQUEST',
				'The latest actions are still being indexed, so the file would lack them. Try again shortly.',
			);
		return reply
			.type('text/csv; charset=utf-8')
			.header('Content-Disposition', 'attachment; filename="activity.csv"')
			.send(Readable.from(activityFile(gateway, caller, filter)));
	});

	app.get<ById>('/activity/:id', async ({ params }, reply) => {
		await catchUp(gateway);
		const row = await findActivity(db, seqIn(params.id) ?? 0);
		if (!row) throw new HermesError('NOT_FOUND', 'There is no such action.');
		const { requested, action } = row;
		const steps = [];
		for await (const [, entries] of withEntries(db, JSON.parse(row.seqs) as number[], (seq) => [
			seq,
		]))
			for (const entry of entries)
				steps.push({
					seq: entry.seq,
					at: entry.at,
					text: entryInWords(entry),
					repeats: isReplayedRepeat(entry) && entry.record_id,
				});
		const isComparable =
			row.is_edited &&
			requested &&
			action &&
			countValues([requested.data, action.data]) <= MOST_VALUES;
		return sendPage(reply, 'story', {
			row: rowInWords(row),
			fields: action && shownWhole(action.data),
			card: {
				tool: shownWhole(action?.tool?.does),
				context: shownWhole(action?.context),
				facts: shownWhole(action?.facts),
			},
			change: isComparable && changeBetween(requested.data, action.data),
			steps,
			request: row.approval_id && (await findApproval(db, row.approval_id))?.id,
		});
	});
}
