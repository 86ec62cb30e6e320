// Imports point one way. This is a lint run of its own, since n8n forbids edits to its config.
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const message =
	'Imports point one way: nodes, credentials, descriptions, hooks, core, schemas; gateway, core.';

/** Refuses imports from these top-level folders, from what no layer may use, and of what `more` matches. */
function layer(files, folders, ...more) {
	const upward = `^(\\.\\./)+(${[...folders, 'index', 'scripts', 'test'].join('|')})(/|$)`;
	const patterns = [upward, ...more].map((regex) => ({ regex, message }));
	return {
		files,
		languageOptions: { parser: typescript.parser },
		rules: { 'no-restricted-imports': ['error', { patterns }] },
	};
}

// From the top down.
const nodeFolders = ['nodes', 'credentials', 'descriptions', 'hooks'];

export default defineConfig(
	layer(['index.ts'], [], '^\\./gateway/'),
	...nodeFolders.map((folder, floor) =>
		layer([`${folder}/**/*.ts`], ['gateway', ...nodeFolders.slice(0, floor)]),
	),
	layer(['core/**/*.ts'], ['gateway', ...nodeFolders], '^n8n-', '^node:(?!crypto$)'),
	layer(['gateway/src/**/*.ts'], nodeFolders, '^n8n-'),
);
