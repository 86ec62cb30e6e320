// The People page's list of hosts at which the gateway may call n8n.
import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../../flows/gateway';
import { followConsole } from '../../flows/policy/consolePolicy';
import { callbackRefusal } from '../../platform/callbacks';
import { environmentOfOwner, plainName } from '../../policy/caller';
import {
	allowHost,
	disallowHost,
	listPageHosts,
	listRefusedHosts,
} from '../../records/callbackHosts';
import { lineIn, type Form } from './form';
import { redirectTo } from './page';
import { adminOnly } from './session';

export async function hostsInWords(gateway: Gateway): Promise<object> {
	await followConsole(gateway);
	return {
		allowedHosts: await listPageHosts(gateway.db),
		refusedHosts: (await listRefusedHosts(gateway.db))
			.filter(({ host }) => callbackRefusal(gateway, `http://${host}`))
			.map(({ requester, ...refused }) => ({
				...refused,
				name: plainName(requester),
				environment: environmentOfOwner(requester),
			})),
	};
}

export function callbackHostPages(app: FastifyInstance, gateway: Gateway): void {
	app.post<Form>('/hosts', { preHandler: adminOnly }, async ({ caller, body = {} }, reply) => {
		const change = body.remove ? disallowHost : allowHost;
		await gateway.db.transaction((tx) => change(tx, lineIn(body, 'host'), caller.name));
		await followConsole(gateway);
		return redirectTo(reply, '/people#hosts');
	});
}
