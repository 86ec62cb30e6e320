import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { root } from '../scripts/lib/paths';

const cases = [
	['core/a.ts', '../hooks/run', false],
	['core/schema/a.ts', 'n8n-workflow', false],
	['core/a.ts', 'node:fs', false],
	['core/a.ts', '../gateway/src/gateway', false],
	['core/a.ts', '../schemas/action.json', true],
	['hooks/send/a.ts', '../../descriptions', false],
	['hooks/a.ts', '../credentials/HermesApi.credentials', false],
	['hooks/a.ts', '../nodes/Hermes/Hermes.node', false],
	['hooks/a.ts', '../gateway/src/gateway', false],
	['hooks/send/a.ts', '../../core/policy', true],
	['descriptions/a.ts', '../nodes/Hermes/Hermes.node', false],
	['descriptions/a.ts', '../credentials/HermesApi.credentials', false],
	['descriptions/a.ts', '../hooks/run', true],
	['credentials/a.ts', '../nodes/Hermes/Hermes.node', false],
	['credentials/a.ts', '../descriptions', true],
	['nodes/Hermes/a.ts', '../../index', false],
	['nodes/Hermes/a.ts', '../../hooks/waiting/resume', true],
	['gateway/src/app/a.ts', '../../../hooks/run', false],
	['gateway/src/app/a.ts', '../../../index', false],
	['gateway/src/app/a.ts', '../doors/inbox', true],
	['gateway/src/doors/rest/a.ts', '../../app/gateway', false],
	['gateway/src/flows/a.ts', '../doors/rest/auth', false],
	['gateway/src/flows/a.ts', './gateway', true],
	['gateway/src/flows/a.ts', '../records/rows', false],
	['gateway/src/services/crm/a.ts', '../../flows/gateway', false],
	['gateway/src/services/crm/a.ts', '../../../src/doors/commands/shell', false],
	['gateway/src/services/crm/a.ts', '../../records/tasks', true],
	['gateway/src/records/a.ts', '../services/service', false],
	['gateway/src/policy/a.ts', '../records/keys', false],
	['gateway/src/platform/database/a.ts', '../../policy/judge', false],
	['gateway/src/platform/a.ts', '../../../core/policy', true],
	['index.ts', './gateway/src/gateway', false],
];

// In a process of its own, since Jest cannot import the config, which is an ES module.
const LINT_EACH = `
const eslint = new (require('eslint').ESLint)({ overrideConfigFile: 'scripts/imports.eslint.mjs' });
Promise.all(JSON.parse(process.argv[1]).map(async ([filePath, text]) =>
	(await eslint.lintText(text, { filePath }))[0].messages.length,
)).then((counts) => console.log(JSON.stringify(counts)));`;

function countFaults(files) {
	const args = ['-e', LINT_EACH, JSON.stringify(files)];
	return JSON.parse(execFileSync(process.execPath, args, { cwd: root, encoding: 'utf8' }));
}

test('lint lets imports point one way only, also those of types and those made late', () => {
	const fourWays = (from) =>
		`import "${from}"; import type { A } from "${from}"; import("${from}"); type B = import("${from}").B;`;
	const counts = countFaults(cases.map(([file, from]) => [file, fourWays(from)]));
	const found = cases.map(([file, from], index) => [
		file,
		from,
		{ 0: true, 4: false }[counts[index]],
	]);
	expect(found).toEqual(cases);
});

test('lint keeps SQL in records/, and the time in the clock', () => {
	const sql = "tx.run('UPDATE approvals SET status = ?'); db.all(`SELECT * FROM ${table}`);";
	const time = 'Date.now(); performance.now(); new Date(); new Date(0);';
	const files = [
		['gateway/src/flows/a.ts', sql],
		['gateway/src/records/a.ts', sql],
		['gateway/src/records/a.ts', time],
		['gateway/src/platform/clock.ts', time],
	];
	expect(countFaults(files)).toEqual([2, 0, 3, 0]);
});

test('lint refuses a circle of files, also one of types or of late imports', () => {
	const folder = mkdtempSync(join(tmpdir(), 'hermes-circles-'));
	const files = {
		'hooks/a.ts': "import { b } from './b';",
		'hooks/b/index.ts': "import type { A } from '../a';",
		'gateway/src/c.ts': "export * from './d';",
		'gateway/src/d.ts': "type E = import('./e').E;",
		'gateway/src/e.ts': "await import('./c');",
		'core/top.ts': "import './left'; import './bottom';",
		'core/left.ts': "import './bottom';",
		'core/bottom.ts': "// import './top';",
	};
	for (const [file, text] of Object.entries(files)) {
		mkdirSync(dirname(join(folder, file)), { recursive: true });
		writeFileSync(join(folder, file), text);
	}
	const args = [require.resolve('tsx/cli'), join(root, 'scripts/circles.ts')];
	const { status, stderr } = spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8' });
	rmSync(folder, { recursive: true });
	expect(status).toBe(1);
	expect(stderr.trim().split('\n')).toEqual([
		'A circle of imports: gateway/src/c.ts > gateway/src/d.ts > gateway/src/e.ts > gateway/src/c.ts',
		'A circle of imports: hooks/a.ts > hooks/b/index.ts > hooks/a.ts',
	]);
});

test('one module writes each table', () => {
	const folder = join(root, 'gateway/src/records');
	const WRITE =
		/(?:INSERT INTO|UPDATE|DELETE FROM) ([a-z_]+)|(?:Row|Once)(?:<.*>)?\(\s*tx,\s*\[?'(\w+)'/g;
	const writers = {};
	for (const file of readdirSync(folder, { recursive: true }).filter((name) =>
		name.endsWith('.ts'),
	))
		for (const [, inSql, byName] of readFileSync(join(folder, file), 'utf8').matchAll(WRITE))
			(writers[inSql ?? byName] ??= new Set()).add(file.split('/')[0]);
	expect([...writers.approvals, ...writers.executions]).toEqual(['approvals', 'executions']);
	expect(Object.entries(writers).filter(([, modules]) => modules.size > 1)).toEqual([]);
});
