import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Fastify from 'fastify';
import { GatewayProcess } from '../gateway';
import { freePort } from '../n8n/port';
import { addModel } from './model';
import { remember } from './remember';
import { addShop, SHOP_PORT } from './shop';

const NO_SETTINGS = "# The gateway's settings. The tutorial needs none.\n";

/** Gives the address of the shop and the model. It stays the same, since workflows name it. */
export async function startSamples(folder: string): Promise<string> {
	const port = await remember(join(folder, 'shop-port.json'), () => freePort(SHOP_PORT));
	if ((await freePort(port)) !== port)
		throw new Error(`The sample shop's port, ${port}, is in use. Is "npm start" already running?`);
	const app = Fastify();
	addShop(app, join(folder, 'shop.json'));
	addModel(app);
	return app.listen({ host: '127.0.0.1', port });
}

/** With the user's config, or an empty one. It is not started. */
export async function gatewayIn(folder: string): Promise<GatewayProcess> {
	const file = join(folder, 'hermes.yaml');
	const config = existsSync(file) ? readFileSync(file, 'utf8') : NO_SETTINGS;
	// The config may name the user's own variables, such as an API's token.
	const env = Object.entries(process.env).filter(([name]) => !name.startsWith('HERMES_'));
	const HERMES_PORT = String(await freePort(7700));
	return new GatewayProcess(folder, config, { ...Object.fromEntries(env), HERMES_PORT });
}
