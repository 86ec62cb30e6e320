import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Runtime } from './releases';

const cacheFolder =
	process.env.HERMES_CACHE_DIR ??
	join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'n8n-nodes-hermes');

/** n8n ships no lock file, so a newer version of any of its 2,000 packages could break the install. */
const RESOLVED_ON = '2026-12-01';

const folderOf = ({ version }: Runtime): string => join(cacheFolder, `n8n-${version}`);

export const n8nCliOf = (runtime: Runtime): string =>
	join(folderOf(runtime), 'node_modules', 'n8n', 'bin', 'n8n');

/** A PATH on which `node` is the runtime's, for the processes that npm and n8n start. */
export const searchPathOf = ({ node }: Runtime): string =>
	[dirname(node), process.env.PATH].join(delimiter);

/** Compiles against the Node's own headers. Some builds keep `uv.h` one folder above them. */
export function headersOf({ node }: Runtime): NodeJS.ProcessEnv {
	const prefix = dirname(dirname(node));
	const includes = join(prefix, 'include');
	if (!existsSync(join(includes, 'node', 'node.h'))) return {};
	return { npm_config_nodedir: prefix, CPATH: includes };
}

/** `progress` is asked every few seconds, and is told how many requests npm has made. */
async function npm(
	runtime: Runtime,
	command: string,
	progress: (requests: number) => string,
): Promise<void> {
	const startedAt = Date.now();
	let requests = 0;
	const report = (): void =>
		console.log(`  ${progress(requests)} (${Math.round((Date.now() - startedAt) / 1000)} s)`);
	const child = spawn(`npm ${command} --no-audit --no-fund --loglevel=http`, {
		shell: true,
		cwd: folderOf(runtime),
		env: { ...process.env, ...headersOf(runtime), PATH: searchPathOf(runtime), JOBS: 'max' },
		stdio: ['ignore', 'ignore', 'pipe'],
	});
	createInterface(child.stderr).on('line', (line) => {
		if (line.startsWith('npm http')) requests++;
		else if (!/^npm (?:warn|notice)/.test(line)) console.error(line);
	});
	const ticker = setInterval(report, 15_000);
	const [status] = await once(child, 'close').finally(() => clearInterval(ticker));
	if (status !== 0) throw new Error(`"npm ${command}" failed in ${folderOf(runtime)}.`);
	report();
}

/** Without those that are only for other systems. */
function packagesToUnpack(folder: string): string[] {
	const lock = JSON.parse(readFileSync(join(folder, 'package-lock.json'), 'utf8')) as {
		packages: Record<string, { optional?: boolean }>;
	};
	return Object.keys(lock.packages)
		.filter((path) => path && !lock.packages[path].optional)
		.map((path) => join(folder, path, 'package.json'));
}

/** Installs the release into the cache, unless a finished install is there. */
export async function installN8n(runtime: Runtime): Promise<void> {
	const folder = folderOf(runtime);
	const marker = join(folder, '.installed');
	if (existsSync(marker)) return;

	console.log(`Installing n8n ${runtime.version} into ${folder} (3 GB, about 10 minutes, once).`);
	// npm would take the half-unpacked packages of an interrupted install as complete.
	rmSync(folder, { recursive: true, force: true });
	mkdirSync(folder, { recursive: true });
	const manifest = {
		private: true,
		dependencies: { n8n: runtime.version },
		overrides: runtime.overrides,
		allowScripts: { sqlite3: true },
	};
	writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
	const install = `install --ignore-scripts --before=${RESOLVED_ON}`;
	await npm(
		runtime,
		`${install} --package-lock-only`,
		(requests) => `1/3 Choosing versions: ${requests} packages looked up`,
	);
	const packages = packagesToUnpack(folder);
	await npm(
		runtime,
		install,
		() =>
			`2/3 Downloading: ${packages.filter((file) => existsSync(file)).length} of about ${packages.length} packages`,
	);
	await npm(runtime, 'rebuild sqlite3', () => '3/3 Building its SQLite driver');
	writeFileSync(marker, '');
}
