import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { gatewayCli } from '../../scripts/lib/paths';
import { closedUrl } from '../support/server';
import { until } from '../support/until';

const BUNDLE = `
process.stdin.on('end', () => process.exit()).resume();
process.stderr.write('noise\\n'.repeat(500_000) + 'last words');
require('node:http')
	.createServer((request, response) => response.end(JSON.stringify(process.env)))
	.listen(new URL(process.env.EVENTFORGE_API_URL).port, '127.0.0.1');`;
const PASSED = { HOME: tmpdir(), NODE_ENV: 'test', EVENTFORGE_API_TOKEN: 'plane-token-81c2' };

let folder, base_url, terminal;
beforeEach(async () => {
	folder = mkdtempSync(join(tmpdir(), 'hermes-test-'));
	writeFileSync(join(folder, 'bundle.cjs'), BUNDLE);
	base_url = await closedUrl();
});
afterEach(async () => {
	await terminal?.stop('SIGKILL');
	rmSync(folder, { recursive: true });
});

function gatewayWith(settings) {
	const services = { eventforge: { base_url, auto_start: true, ...settings } };
	return new GatewayProcess(folder, { services }, { ...PASSED, BILLING_TOKEN: 'other-secret' });
}

/** Runs `serve` under a pseudo-terminal, with util-linux's `script`. */
async function serveAtTerminal({ env }) {
	const command = `exec '${process.execPath}' '${gatewayCli}' serve`;
	const child = spawn('script', ['-qec', command, '/dev/null'], { env, cwd: folder });
	const closed = once(child, 'close');
	let log = '';
	child.stdout.on('data', (chunk) => (log += chunk));
	const pid = await until(() => /"pid":(\d+),/.exec(log)?.[1]);
	terminal = {
		log: () => log,
		stop(signal) {
			terminal = undefined;
			process.kill(Number(pid), signal);
			return closed;
		},
	};
}

const childsEnvironment = () =>
	fetch(base_url).then(
		(reply) => reply.json(),
		() => undefined,
	);
const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux.each(['SIGTERM', 'SIGKILL'])(
	'the child sees no other secret, has a capped log, and ends after %s',
	async (signal) => {
		await serveAtTerminal(gatewayWith({ bundle_path: 'bundle.cjs' }));
		expect(await until(childsEnvironment)).toEqual({
			...PASSED,
			PATH: process.env.PATH,
			EVENTFORGE_API_URL: base_url,
		});
		const readLog = () => readFileSync(join(folder, 'eventforge.log'), 'utf8');
		await until(() => readLog().endsWith('words'));
		expect(readLog().length).toBeLessThanOrEqual(1024 * 1024);
		await terminal.stop(signal);
		await until(async () => !(await childsEnvironment()));
	},
);

onLinux('with no bundle, the log says what to set', async () => {
	await serveAtTerminal(gatewayWith());
	await until(() => terminal.log().includes('Set services.eventforge.bundle_path'));
	expect(await childsEnvironment()).toBeUndefined();
});

test('without a terminal nothing starts', async () => {
	const gateway = gatewayWith({ bundle_path: 'bundle.cjs' });
	await gateway.start();
	await until(() => gateway.log.includes('serve has no terminal')).finally(() => gateway.stop());
	expect(existsSync(join(folder, 'eventforge.log'))).toBe(false);
	expect(await childsEnvironment()).toBeUndefined();
});
