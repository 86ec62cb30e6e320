// Imports point one way. This is a lint run of its own, since n8n forbids edits to its config.
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

// Each from the top down.
const nodeFolders = ['nodes', 'credentials', 'descriptions', 'hooks'];
const gatewayFloors = ['app', 'doors', 'flows', 'services', 'records', 'policy', 'platform'];

const message = 'A folder imports only from those below it. See docs/architecture.md.';

const SQL = '/^\\s*(SELECT|INSERT INTO|UPDATE|DELETE FROM) /';
const noSql = {
	selector: `Literal[value=${SQL}], TemplateElement[value.raw=${SQL}]`,
	message: "SQL belongs in its table's module, in records/.",
};
const noOtherClock = {
	selector: [
		'MemberExpression[object.name=/^(Date|performance)$/][property.name="now"]',
		'NewExpression[callee.name="Date"][arguments.length=0]',
	].join(),
	message: 'Read the time from platform/clock.ts.',
};

/** Refuses imports from the `above` folders, from what no floor may use, and of what `more` matches. */
function floor(files, above, more = [], syntax = []) {
	const upward = `^(\\.\\./)+(${[...above, 'index', 'scripts', 'test'].join('|')})(/|$)`;
	const refused = [upward, ...more];
	// `import()` is out of the import rule's sight, as a value and as a type.
	const anyRefused = `/${refused.join('|').replaceAll('/', '\\x2f')}/`;
	const selector = `:matches(ImportExpression, TSImportType) Literal[value=${anyRefused}]`;
	return {
		files,
		languageOptions: { parser: typescript.parser },
		rules: {
			'no-restricted-imports': [
				'error',
				{ patterns: refused.map((regex) => ({ regex, message })) },
			],
			'no-restricted-syntax': ['error', { selector, message }, ...syntax],
		},
	};
}

function gatewayFloor(name, files, syntax, more = []) {
	const above = gatewayFloors.slice(0, gatewayFloors.indexOf(name));
	const outside = [...above, ...nodeFolders, 'src', 'gateway/src'];
	return floor([`gateway/src/${name}/${files}`], outside, ['^n8n-', ...more], syntax);
}

export default defineConfig(
	floor(['index.ts'], [], ['^\\./gateway/']),
	...nodeFolders.map((folder, index) =>
		floor([`${folder}/**/*.ts`], ['gateway', ...nodeFolders.slice(0, index)]),
	),
	floor(['core/**/*.ts'], ['gateway', ...nodeFolders], ['^n8n-', '^node:(?!crypto$)']),
	// The statements that tables share would let a caller write any of them.
	...gatewayFloors.map((name) =>
		gatewayFloor(name, '**/*.ts', [noSql, noOtherClock], ['/records/rows$']),
	),
	gatewayFloor('records', '**/*.ts', [noOtherClock]),
	gatewayFloor('platform', 'database/*.ts', [noOtherClock]),
	gatewayFloor('platform', 'clock.ts', [noSql]),
);
