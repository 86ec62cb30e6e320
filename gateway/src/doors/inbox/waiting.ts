import type { FastifyInstance, FastifyReply } from 'fastify';
import { textOf, type JsonObject } from '../../../../core/json';
import { MAX_ACTIONS } from '../../../../core/limits';
import { findWaiting, type WaitingFilter } from '../../flows/approvals/findWaiting';
import type { Gateway } from '../../flows/gateway';
import { findApprovals, type WaitingEntry } from '../../records/approvals/lists';
import { findBatch, type BatchRow } from '../../records/batches';
import { hasActiveKey } from '../../records/keys';
import { titleOf } from '../words/wording';
import { cardOf, summariesOf } from './card';
import { sendSelection } from './deciding';
import { idsIn, lineIn, listOf, type Form, type Query } from './form';
import { PAGE_SIZE, redirectTo, sendPage } from './page';

/** Up to this many are shown whole. More become rows that open. */
const MOST_SHOWN_WHOLE = 3;

function filterIn(given: JsonObject): WaitingFilter {
	return {
		q: lineIn(given, 'q'),
		route: lineIn(given, 'route'),
		requester: lineIn(given, 'requester'),
		mine: !!given.mine,
	};
}

function queryOf({ mine, ...filter }: WaitingFilter, cursor = ''): string {
	return `?${new URLSearchParams(Object.entries({ ...filter, mine: mine ? '1' : '', cursor }).filter(([, value]) => value))}`;
}

type Entry = { id: string; batch?: BatchRow; count: number };

/** A batch is one entry, unless a search picks rows out of it. A plan always is. */
async function entriesOf(
	{ db }: Gateway,
	matching: WaitingEntry[],
	isSearch: boolean,
): Promise<Entry[]> {
	const batches = new Map<string, BatchRow | undefined>();
	const entries = new Map<string, Entry>();
	for (const { id, batch_id } of matching) {
		if (batch_id && !batches.has(batch_id)) batches.set(batch_id, await findBatch(db, batch_id));
		const found = batches.get(batch_id ?? '');
		const batch = found?.kind === 'plan' || !isSearch ? found : undefined;
		const entry = entries.get(batch?.id ?? id) ?? { id, batch, count: 0 };
		entries.set(batch?.id ?? id, { ...entry, count: entry.count + 1 });
	}
	return [...entries.values()];
}

async function sendWaiting(
	gateway: Gateway,
	reply: FastifyReply,
	given: JsonObject,
	cursor: string,
	ticked: string[],
): Promise<FastifyReply> {
	const { caller } = reply.request;
	const filter = filterIn(given);
	const { matching, routes, requesters } = await findWaiting(gateway, caller, filter);
	const entries = await entriesOf(gateway, matching, filter.q !== '');
	const after = cursor ? entries.findIndex(({ id }) => id < cursor) : 0;
	// The last page may have been decided away.
	const start = after < 0 ? Math.max(0, entries.length - PAGE_SIZE) : after;
	const page = entries.slice(start, start + PAGE_SIZE);
	const requests = new Map(
		(
			await findApprovals(
				gateway.db,
				page.map(({ id }) => id),
			)
		).map((row) => [row.id, row]),
	);
	const shown = page.flatMap(({ id, batch, count }) => {
		const request = requests.get(id);
		if (!request) return [];
		return batch
			? { id, batch, count, title: titleOf(request.route) }
			: cardOf(gateway, caller, request, 'list');
	});
	const onPage = new Set(page.map(({ id }) => id));
	const decided = await findApprovals(gateway.db, listOf(given.decided).slice(0, PAGE_SIZE));
	return sendPage(reply, 'waiting', {
		isFirstVisit: reply.request.isAdmin && !(await hasActiveKey(gateway.db)),
		filter,
		routes,
		requesters,
		total: matching.length,
		selectable: entries.filter(({ batch }) => !batch).length,
		entries: await Promise.all(shown),
		isCompact: entries.length > MOST_SHOWN_WHOLE,
		ticked: new Set(ticked),
		elsewhere: ticked.filter((id) => !onPage.has(id)),
		// The address only names them. What is said about them comes from the records.
		receipts: await summariesOf(gateway, caller, decided),
		here: queryOf(filter, cursor),
		newer: start > 0 && (entries[start - PAGE_SIZE - 1]?.id ?? ''),
		older: start + PAGE_SIZE < entries.length && page.at(-1)?.id,
	});
}

export function waitingPages(app: FastifyInstance, gateway: Gateway): void {
	app.get<Query>('/', ({ query }, reply) =>
		sendWaiting(gateway, reply, query, textOf(query.cursor), []),
	);

	// Searching and paging submit the form, which is how ticks survive them without a script.
	app.post<Form>('/', async ({ caller, body = {} }, reply) => {
		const filter = filterIn(body);
		if (body.go === 'all') {
			const entries = await entriesOf(
				gateway,
				(await findWaiting(gateway, caller, filter)).matching,
				filter.q !== '',
			);
			const ids = entries.filter(({ batch }) => !batch).map(({ id }) => id);
			return sendSelection(gateway, reply, ids.slice(-MAX_ACTIONS), { back: queryOf(filter) });
		}
		const [cursor, ticked] = [textOf(body.cursor), idsIn(body).slice(0, MAX_ACTIONS)];
		return ticked.length > 0
			? sendWaiting(gateway, reply, body, cursor, ticked)
			: redirectTo(reply, queryOf(filter, cursor));
	});
}
