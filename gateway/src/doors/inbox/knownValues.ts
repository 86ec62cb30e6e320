import type { FastifyInstance } from 'fastify';
import { foldText } from '../../../../core/rules/values';
import type { Gateway } from '../../flows/gateway';
import { forgetValue, listKnown } from '../../records/knownValues';
import { valueInWords } from '../words/known';
import { lineIn, type Form, type Query } from './form';
import { redirectTo, sendPage } from './page';
import { adminOnly } from './session';

const MOST_SHOWN = 100;

export function knownValuePages(app: FastifyInstance, gateway: Gateway): void {
	const preHandler = adminOnly;

	app.get<Query>('/rules/known', { preHandler }, async ({ query }, reply) => {
		const sought = lineIn(query, 'q');
		const parts = [foldText(sought).replaceAll(' ', ''), sought.toLowerCase()];
		const rows = await listKnown(gateway.db, parts, MOST_SHOWN + 1);
		return sendPage(reply, 'known-values', {
			rows: rows.slice(0, MOST_SHOWN).map((row) => ({ ...row, shown: valueInWords(row) })),
			hasMore: rows.length > MOST_SHOWN,
			sought,
			wasForgotten: !!query.forgotten,
		});
	});

	app.post<Form>('/rules/known', { preHandler }, async ({ caller, body: form = {} }, reply) => {
		await gateway.db.transaction((tx) => forgetValue(tx, lineIn(form, 'id'), caller.name));
		return redirectTo(reply, `/rules/known?forgotten=1&q=${encodeURIComponent(lineIn(form, 'q'))}`);
	});
}
