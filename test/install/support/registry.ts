import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../../scripts/lib/n8n/port';
import { serve, sh } from './shell';

/** The newest that runs on Node 20. */
const VERDACCIO = 'verdaccio@6.8.0';

/** A Verdaccio on loopback that holds only this tarball, and asks no other registry. */
export async function startRegistry(folder, tarball) {
	mkdirSync(folder);
	await sh(`npm install --ignore-scripts --prefix . ${VERDACCIO}`, folder);
	const host = `127.0.0.1:${await freePort()}`;
	const packages = { '**': { access: '$all', publish: '$all' } };
	const config = { storage: 'storage', listen: host, web: { enable: false }, packages };
	writeFileSync(join(folder, 'config.yaml'), JSON.stringify(config));
	const { stop } = await serve('npx verdaccio --config config.yaml', folder, host);
	const url = `http://${host}`;
	await sh(`npm publish ${tarball} --registry ${url} --//${host}/:_authToken=anyone`, folder);
	return { url, stop };
}
