// Loaded into a gateway process. Writes down each statement that either driver is asked to prepare.
const { appendFileSync } = process.getBuiltinModule('node:fs');
const load = process.getBuiltinModule('node:module').createRequire(process.argv[1]);

function watch(prototype, method, textOf) {
	const original = prototype[method];
	prototype[method] = function (statement, ...rest) {
		const text = textOf(statement);
		if (text) appendFileSync(process.env.HERMES_TEST_STATEMENTS, `${JSON.stringify(text)}\n`);
		return original.call(this, statement, ...rest);
	};
}

watch(
	Object.getPrototypeOf(new (load('@photostructure/sqlite').DatabaseSync)(':memory:')),
	'prepare',
	(text) => text,
);
watch(load('pg').Client.prototype, 'query', ({ name, text }) => name && text);
