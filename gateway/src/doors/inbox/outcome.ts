import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Gateway } from '../../flows/gateway';
import { getApproval } from '../../records/approvals/read';
import type { ById } from '../rest/schemas';
import { summariesOf, type Summary } from './card';
import { sendPage } from './page';

/** Has the browser load the page again until all have ended. Only for a page with nothing to type or tick. */
export function reloadWhileUnderWay(
	reply: FastifyReply,
	requests: Array<Pick<Summary, 'isUnderWay'>>,
): void {
	if (!requests.some(({ isUnderWay }) => isUnderWay)) return;
	// The page is named, since at an address with an anchor the browser would only scroll.
	reply.header('Refresh', `2; url=./${reply.request.url.split('?')[0].split('/').at(-1)}`);
}

/** A request's badges alone. A page with forms shows them in a frame, which reloads without it. */
export function outcomePage(app: FastifyInstance, gateway: Gateway): void {
	app.get<ById>('/approvals/:id/outcome', async ({ caller, params }, reply) => {
		const approval = await getApproval(gateway.db, caller, params.id);
		const [card] = await summariesOf(gateway, caller, [approval]);
		reloadWhileUnderWay(reply, [card]);
		reply.header('X-Frame-Options', 'SAMEORIGIN');
		reply.header(
			'Content-Security-Policy',
			"default-src 'none'; style-src 'self'; frame-ancestors 'self'",
		);
		return sendPage(reply, 'outcome', { card });
	});
}
