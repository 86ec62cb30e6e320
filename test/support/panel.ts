// The node's parameters, as the editor saves them.

const locator = (value) => ({ __rl: true, mode: 'name', value });

/** A condition is `[field, operator, value]`, with `{ context: name }` for a row of Context. */
export const rule = (route, effect, conditions = [], message = '') => ({
	route: locator(route),
	effect,
	message,
	conditions: {
		condition: conditions.map(([field, operator, value]) =>
			value?.context
				? { field, operator, compareWith: 'context', contextName: value.context }
				: { field, operator, value },
		),
	},
});

export const rules = (...rule) => ({ rules: { rule } });

export const rows = (values) => ({
	assignments: Object.entries(values).map(([name, value]) => ({
		id: name,
		name,
		value,
		type: typeof value === 'number' ? 'number' : 'string',
	})),
});

export const picked = (route, value = {}, schema = []) => ({
	inputSource: 'route',
	route: locator(route),
	fields: { mappingMode: 'defineBelow', value, schema },
});
