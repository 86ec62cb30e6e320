import type { FastifyInstance } from 'fastify';
import { HermesError } from '../../../../core/error';
import { isObject } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import { chainEntries } from '../../records/audit/append';
import { entryOf, listEntries, readRows } from '../../records/audit/entries';
import type { ById } from '../rest/schemas';
import { MOST_VALUES } from './card';
import { countValues, shownFields } from './fields';
import { seqIn, type Query } from './form';
import { PAGE_SIZE, sendPage } from './page';

export function auditPages(app: FastifyInstance, { db }: Gateway): void {
	app.get<Query>('/audit', async ({ query }, reply) => {
		const cursor = seqIn(query.cursor);
		await chainEntries({ db });
		const found = await listEntries(db, cursor ?? Number.MAX_SAFE_INTEGER, PAGE_SIZE + 1);
		return sendPage(reply, 'audit', {
			entries: found.slice(0, PAGE_SIZE),
			cursor,
			next: found.length > PAGE_SIZE && found[PAGE_SIZE - 1].seq,
		});
	});

	app.get<ById>('/audit/:id', async ({ params }, reply) => {
		const seq = seqIn(params.id);
		const [row] = seq ? (await readRows(db, seq - 1, 1)).rows : [];
		if (!row || row.seq !== seq) throw new HermesError('NOT_FOUND', 'There is no such entry.');
		const entry = entryOf(row);
		const content = isObject(entry.payload) ? entry.payload : { value: entry.payload };
		return sendPage(reply, 'audit-entry', {
			entry,
			facts: shownFields(entry.facts),
			isPurged: row.payload_hash !== null && row.payload === null,
			fields: countValues(content) > MOST_VALUES ? undefined : shownFields(content),
		});
	});
}
