import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../../flows/gateway';
import { requestsUnder } from '../../records/approvals/lists';
import { getApproval } from '../../records/approvals/read';
import { getBatch } from '../../records/batches';
import type { ById } from '../rest/schemas';
import { headingOf } from '../words/chat';
import { tallyOf } from '../words/progress';
import { cardOf } from './card';
import { editorOf } from './editing';
import type { Query } from './form';
import { redirectTo, sendPage } from './page';
import { reloadWhileUnderWay } from './outcome';
import { tableOf } from './table';

export function readingPages(app: FastifyInstance, gateway: Gateway): void {
	const { db } = gateway;

	app.get('/history', (_request, reply) => redirectTo(reply, '/activity'));

	app.get<ById>('/approvals/:id', async ({ caller, params }, reply) => {
		const approval = await getApproval(db, caller, params.id);
		const card = await cardOf(gateway, caller, approval, 'page');
		reloadWhileUnderWay(reply, [card]);
		return sendPage(reply, 'approval', { card });
	});

	app.get<ById & Query>('/batches/:id', async ({ caller, params, query }, reply) => {
		const batch = await getBatch(db, caller, params.id);
		const requests = await requestsUnder(db, batch.id);
		const edited = requests.find(({ id, editable }) => id === query.edit && editable);
		const table = await tableOf(gateway, caller, requests, batch.kind === 'plan');
		if (table.open.length === 0) reloadWhileUnderWay(reply, table.rows);
		return sendPage(reply, 'batch', {
			batch,
			heading: headingOf(requests, batch),
			tally: await tallyOf(db, requests),
			table,
			rejectedId: query.reject,
			editedId: edited?.id,
			editor: edited && editorOf(edited),
		});
	});
}
