import { build } from 'esbuild';
import { copyFileSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { GatewayProcess } from '../../../scripts/lib/gateway';
import { gatewayCli, root } from '../../../scripts/lib/paths';

const DRIVERS = ['@photostructure/sqlite', 'pg'];

/** A script cannot import, so it requires what is left out of the bundle. */
const requireTheRest = {
	name: 'require-the-rest',
	setup(bundler) {
		bundler.onResolve({ filter: /^[^.]/ }, ({ path, namespace }) => {
			if (namespace === 'required') return { external: true };
			if (isBuiltin(path) || DRIVERS.includes(path)) return { path, namespace: 'required' };
		});
		bundler.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
			contents: `module.exports = require('${path}');`,
		}));
	},
};

/**
 * The tests start the built command hundreds of times, and a start is mostly finding and compiling
 * its libraries. Joined into one script that is compiled once, it starts in half the time.
 */
export default async function prepareQuickCli() {
	// In the checkout, so that what a test preloads finds the same packages as the command.
	const parent = join(root, 'node_modules', '.cache');
	mkdirSync(parent, { recursive: true });
	const folder = mkdtempSync(join(parent, 'hermes-cli-'));
	const { outputFiles } = await build({
		entryPoints: [gatewayCli],
		bundle: true,
		platform: 'node',
		format: 'esm',
		plugins: [requireTheRest],
		define: { 'import.meta.url': 'originalUrl' },
		// Telegram's HTTP client knows an AbortSignal by the name of its class.
		keepNames: true,
		minifyWhitespace: true,
		legalComments: 'none',
		write: false,
	});
	const code = outputFiles[0].text.replace(/^#!.*/, '');
	const original = JSON.stringify(gatewayCli);
	const run = `async (require, originalUrl, __dirname) => {'use strict';${code}}`;
	writeFileSync(join(folder, 'joined.js'), `({ original: ${original}, run: ${run} })`);

	const launcher = (process.env.HERMES_TEST_CLI = join(folder, 'launch.cjs'));
	copyFileSync(join(__dirname, 'launch.cjs'), launcher);

	// The first run saves what it compiled, and `serve` compiles the most.
	GatewayProcess.command = launcher;
	const first = new GatewayProcess(folder);
	await first.start();
	await first.stop();
}
