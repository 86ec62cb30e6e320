import addFormats from 'ajv-formats';
import { formatNames } from 'ajv-formats/dist/formats';
import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { compileSchema } from '../../core/schema';
import { root } from '../../scripts/lib/paths';

test('the url format gives the verdicts of ajv-formats', () => {
	const validate = compileSchema({ format: 'url' });
	const piece = fc.constantFrom(
		...['a.example', 'bücher.example', '8.8.8.8', '10.0.0.1', 'localhost', 'me', ':80'],
		...['@', '@', '/', '/', ':', '.', '-', '?', '#', ' '],
	);
	const scheme = fc.constantFrom('http://', 'HTTPS://', 'ftp://', 'ws://', '');
	fc.assert(
		fc.property(scheme, fc.array(piece, { maxLength: 6 }), (start, pieces) => {
			const text = start + pieces.join('');
			return (validate(text, '').length === 0) === addFormats.get('url').test(text);
		}),
		{ numRuns: 20_000 },
	);
});

// In quadratic time, one of these texts would outlast the test's timeout many times over.
test.each(formatNames.filter((name) => !/^(int\d+|float|double|password|binary)$/.test(name)))(
	'the %s format refuses long and hostile text',
	(format) => {
		const validate = compileSchema({ format });
		for (const start of ['http://', 'a@', '/', 'P'])
			for (const unit of [':', 'a.', 'a-', '@a.bc/', '1'])
				expect(validate(`${start}${unit.repeat(300_000 / unit.length)} ~(`, '')).toHaveLength(1);
	},
);

test('lint finds a slow pattern in code and in a schema', () => {
	const files = [
		['core/a.ts', String.raw`/^\s*\.*\s*$/.test(text);`],
		['gateway/src/a.ts', String.raw`text.replace(/\/+$/, '');`],
		['schemas/a.json', '{"properties": {"id": {"pattern": "^(a+)+$"}}}'],
		['schemas/a.json', '{"patternProperties": {"a+b": {}}}'],
		['schemas/a.json', '{"properties": {"pattern": {"pattern": "^a+/b$"}}}'],
	];
	// In a process of its own, since Jest cannot import the config, which is an ES module.
	const script = `
		const eslint = new (require('eslint').ESLint)({ overrideConfigFile: 'scripts/patterns.eslint.mjs' });
		Promise.all(JSON.parse(process.argv[1]).map(async ([filePath, text]) =>
			(await eslint.lintText(text, { filePath }))[0].messages.at(0)?.ruleId ?? 'none',
		)).then((rules) => console.log(JSON.stringify(rules)));`;
	const printed = execFileSync(process.execPath, ['-e', script, JSON.stringify(files)], {
		cwd: root,
	});
	const [backtracking, move] = ['backtracking', 'move'].map(
		(kind) => `regexp/no-super-linear-${kind}`,
	);
	expect(JSON.parse(printed)).toEqual([backtracking, move, backtracking, move, 'none']);
});
