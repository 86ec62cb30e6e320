import { execFileSync } from 'node:child_process';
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
	['gateway/src/a.ts', '../../hooks/run', false],
	['gateway/src/a.ts', '../../index', false],
	['gateway/src/services/crm/a.ts', '../../gateway', true],
	['index.ts', './gateway/src/gateway', false],
];

// In a process of its own, since Jest cannot import the config, which is an ES module.
const lintEach = `
const eslint = new (require('eslint').ESLint)({ overrideConfigFile: 'scripts/imports.eslint.mjs' });
Promise.all(JSON.parse(process.argv[1]).map(async ([filePath, source]) => {
	const text = 'import "' + source + '"; import type { A } from "' + source + '";';
	const [{ messages }] = await eslint.lintText(text, { filePath });
	return [filePath, source, { 0: true, 2: false }[messages.length]];
})).then((found) => console.log(JSON.stringify(found)));`;

test('lint lets imports point one way only, also those of types', () => {
	const args = ['-e', lintEach, JSON.stringify(cases)];
	const found = execFileSync(process.execPath, args, { cwd: root, encoding: 'utf8' });
	expect(JSON.parse(found)).toEqual(cases);
});
