import { spawnSync } from 'node:child_process';
import { installN8n } from './lib/n8n/install';
import { findRuntime, releases, type Release } from './lib/n8n/releases';
import { root } from './lib/paths';

const installOnly = process.argv.includes('--install-only');

interface Outcome {
	ok: boolean;
	summary: string;
}

async function testAgainst(release: Release): Promise<Outcome> {
	const runtime = findRuntime(release);
	if (!runtime) {
		const [major] = release.nodeMajors;
		const ok = process.env.CI !== 'true';
		const remedy = `set HERMES_NODE_${major} to the path of a Node ${major} binary`;
		return { ok, summary: `${ok ? 'SKIPPED' : 'FAILED'}, no Node that runs it: ${remedy}` };
	}
	await installN8n(runtime);
	if (installOnly) return { ok: true, summary: 'installed' };
	console.log(`\nTesting against n8n ${release.version} on ${runtime.node}`);
	const jest = [require.resolve('jest/bin/jest'), '--config', 'test/e2e/jest.config.mjs'];
	const { status } = spawnSync(process.execPath, [...jest, ...process.argv.slice(2)], {
		cwd: root,
		env: { ...process.env, N8N_VERSION: release.version },
		stdio: 'inherit',
	});
	return { ok: status === 0, summary: status === 0 ? 'passed' : 'FAILED' };
}

async function main(): Promise<void> {
	const wanted = process.env.N8N_VERSION;
	// A major version, such as 2, is enough.
	const chosen = releases.filter(
		({ version }) => !wanted || `${version}.`.startsWith(`${wanted}.`),
	);
	if (chosen.length === 0) {
		throw new Error(`N8N_VERSION must be ${releases.map(({ version }) => version).join(' or ')}.`);
	}
	const summaries = [];
	for (const release of chosen) {
		const { ok, summary } = await testAgainst(release);
		summaries.push(`n8n ${release.version}: ${summary}`);
		if (!ok) process.exitCode = 1;
	}
	console.log(`\n${summaries.join('\n')}`);
	if (!chosen.some(findRuntime)) throw new Error('No test ran.');
}

main().catch((error: Error) => {
	console.error(error.message);
	process.exitCode = 1;
});
