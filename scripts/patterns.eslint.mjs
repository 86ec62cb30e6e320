// A pattern whose time grows faster than its input lets one long value stall the whole process.
import regexp from 'eslint-plugin-regexp';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/** A schema's patterns as code, one a line, with the flag that ajv gives them. */
function patternsIn(schemaText) {
	const patterns = [];
	JSON.parse(schemaText, (key, value) => {
		if (key === 'pattern' && typeof value === 'string') patterns.push(value);
		if (key === 'patternProperties') patterns.push(...Object.keys(value));
		return value;
	});
	return patterns.map((pattern) => `${new RegExp(pattern, 'u')}.test(text);`).join('\n');
}

export default defineConfig(
	{
		files: ['**/*.ts', 'schemas/**/*.json'],
		plugins: { regexp },
		rules: {
			'regexp/no-super-linear-backtracking': ['error', { report: 'potential' }],
			'regexp/no-super-linear-move': ['error', { report: 'potential', ignorePartial: false }],
		},
	},
	{ files: ['**/*.ts'], languageOptions: { parser: typescript.parser } },
	{
		files: ['schemas/**/*.json'],
		processor: { preprocess: (text) => [patternsIn(text)], postprocess: (found) => found.flat() },
	},
);
