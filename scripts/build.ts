import { buildSync } from 'esbuild';
import { execSync } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { messageOf } from '../core/error';
import manifest from '../package.json';
import { readCatalog } from './lib/catalog';
import { noticesFor } from './lib/notices';
import { root } from './lib/paths';

const common = { absWorkingDir: root, bundle: true, platform: 'node', target: 'node20' } as const;

function buildNode(): void {
	const { metafile } = buildSync({
		...common,
		entryPoints: ['index.ts'],
		outfile: 'dist/index.js',
		external: ['n8n-workflow'],
		keepNames: true,
		metafile: true,
	});
	appendFileSync(join(root, 'dist/index.js'), noticesFor(metafile));
	for (const folder of ['nodes', 'credentials']) {
		cpSync(join(root, folder), join(root, 'dist', folder), {
			recursive: true,
			filter: (path) => !path.endsWith('.ts'),
		});
	}
	// n8n loads one file for each class. They share one bundle, so ajv and the registry exist once.
	for (const file of [...manifest.n8n.nodes, ...manifest.n8n.credentials]) {
		const name = basename(file).split('.')[0];
		const bundle = posix.relative(posix.dirname(file), 'dist/index.js');
		writeFileSync(join(root, file), `exports.${name} = require('${bundle}').${name};\n`);
	}
}

function buildGateway(): void {
	rmSync(join(root, 'gateway/dist'), { recursive: true, force: true });
	buildSync({
		...common,
		entryPoints: ['gateway/src/app/cli.ts'],
		outdir: 'gateway/dist',
		splitting: true,
		format: 'esm',
		packages: 'external',
	});
	cpSync(join(root, 'gateway/src/doors/inbox/views'), join(root, 'gateway/dist/views'), {
		recursive: true,
	});
}

function buildTypes(): void {
	// npm 10 runs the gateway's `prepare` even in the install for `npm start`, which has no compiler.
	if (!existsSync(join(root, 'node_modules/typescript'))) return;
	execSync('tsc -p tsconfig.types.json', { cwd: root, stdio: 'inherit' });
}

try {
	writeFileSync(join(root, 'core/catalog.generated.json'), JSON.stringify(readCatalog(root)));
	buildNode();
	buildGateway();
	if (process.argv.includes('--types')) buildTypes();
} catch (error) {
	console.error(`Build failed. ${messageOf(error)}`);
	process.exitCode = 1;
}
