// Loaded into a gateway process. Writes down each statement that either driver is asked to prepare.
const { appendFileSync } = process.getBuiltinModule('node:fs');
const load = process.getBuiltinModule('node:module').createRequire(process.argv[1]);

function watch(object, method, textOf) {
	const original = object[method];
	const value = function (statement, ...rest) {
		const text = textOf(statement);
		if (text) appendFileSync(process.env.HERMES_TEST_STATEMENTS, `${JSON.stringify(text)}\n`);
		return original.call(this, statement, ...rest);
	};
	Object.defineProperty(object, method, { value });
}

// The SQLite driver's prototype cannot be changed, so each connection is watched as it is made.
const { construct } = Reflect;
Reflect.construct = (type, ...rest) => {
	const made = construct(type, ...rest);
	if (type.name === 'DatabaseSync') watch(made, 'prepare', (text) => text);
	return made;
};
// Not only those with a name: behind PgBouncer the gateway stops naming them.
watch(load('pg').Client.prototype, 'query', ({ text, values }) => values && text);
