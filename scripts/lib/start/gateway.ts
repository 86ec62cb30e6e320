import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Fastify from 'fastify';
import { ENDPOINTS } from '../../../core/api';
import type { HermesResult } from '../../../core/result';
import { GatewayProcess } from '../gateway';
import { freePort } from '../n8n/port';
import { root } from '../paths';
import { addModel } from './model';
import { remember } from './remember';
import { addShop } from './shop';

const SHOP_PORT = 7701;

/** Gives the address of the shop and the model. It stays the same, since the config names it. */
export async function startSamples(folder: string): Promise<string> {
	const port = await remember(join(folder, 'shop-port.json'), () => freePort(SHOP_PORT));
	if ((await freePort(port)) !== port)
		throw new Error(`The sample shop's port, ${port}, is in use. Is "npm start" already running?`);
	const app = Fastify();
	addShop(app, join(folder, 'shop.json'));
	addModel(app);
	return app.listen({ host: '127.0.0.1', port });
}

/** With the user's config, or the tutorial's if they have written none. It is not started. */
export async function gatewayIn(folder: string, shopUrl: string): Promise<GatewayProcess> {
	const file = join(folder, 'hermes.yaml');
	const saved = existsSync(file) ? readFileSync(file, 'utf8') : '{}';
	const sample = readFileSync(join(root, 'examples/shop.yaml'), 'utf8').replace(
		`http://127.0.0.1:${SHOP_PORT}`,
		shopUrl,
	);
	// The config may name the user's own variables, such as an API's token.
	const env = Object.entries(process.env).filter(([name]) => !name.startsWith('HERMES_'));
	const HERMES_PORT = String(await freePort(7700));
	return new GatewayProcess(folder, saved === '{}' ? sample : saved, {
		...Object.fromEntries(env),
		HERMES_PORT,
	});
}

/** Gives the inbox something to decide, on the first start only. True while that still waits. */
export async function askForRefund({ url }: GatewayProcess, apiKey: string): Promise<boolean> {
	const response = await fetch(url + ENDPOINTS.approvals, {
		method: 'POST',
		headers: { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' },
		body: JSON.stringify({
			action: 'refund_order',
			target_service: 'shop',
			operation: 'refund',
			data: { order_id: '2002', amount: 90 },
			context: { customer: 'bo@example.com' },
			on_approval: 'execute',
			idempotency_key: 'first-request',
		}),
	});
	return ((await response.json()) as HermesResult).status === 'approval_pending';
}
