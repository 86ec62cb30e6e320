import { execFileSync } from 'node:child_process';
import { root } from '../scripts/lib/paths';

const cases = [
	['core/a.ts', '../nodes/Hermes/hooks/run', false],
	['core/schema/a.ts', 'n8n-workflow', false],
	['core/a.ts', 'node:fs', false],
	['core/a.ts', '../gateway/src/gateway', false],
	['core/a.ts', '../schemas/action.json', true],
	['nodes/Hermes/hooks/a.ts', '../../../descriptions', false],
	['nodes/Hermes/hooks/a.ts', '../Hermes.node', false],
	['nodes/Hermes/hooks/a.ts', '../../../core/policy', true],
	['descriptions/a.ts', '../nodes/Hermes/Hermes.node', false],
	['descriptions/a.ts', '../nodes/Hermes/hooks/run', true],
	['gateway/src/a.ts', '../../nodes/Hermes/hooks/run', false],
	['gateway/src/a.ts', '../../index', false],
	['gateway/src/services/crm/a.ts', '../../gateway', true],
	['index.ts', './gateway/src/gateway', false],
];

// In a process of its own, since Jest cannot import the config, which is an ES module.
const lintEach = `
const eslint = new (require('eslint').ESLint)({ overrideConfigFile: 'scripts/imports.eslint.mjs' });
Promise.all(JSON.parse(process.argv[1]).map(async ([filePath, source]) => {
	const [{ messages }] = await eslint.lintText('import "' + source + '";', { filePath });
	return [filePath, source, messages.length === 0];
})).then((found) => console.log(JSON.stringify(found)));`;

test('lint lets imports point one way only', () => {
	const args = ['-e', lintEach, JSON.stringify(cases)];
	const found = execFileSync(process.execPath, args, { cwd: root, encoding: 'utf8' });
	expect(JSON.parse(found)).toEqual(cases);
});
