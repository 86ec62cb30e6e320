import { built } from '../../scripts/lib/engine/built';
import { createTask, sendEmail } from '../support/actions';
import { unportable } from '../support/modelSchemas';
import { useApi, verdictOf } from '../support/node';

const api = useApi();
const check = (schema, data) => {
	const advancedOptions = { schemas: JSON.stringify({ create_task: schema }) };
	return api.result({ advancedOptions }, createTask('', { data: { title: 'x', ...data } }));
};

test('an error lists every fault by path, in plain words', async () => {
	const properties = {
		amount: { maximum: 500 },
		lines: { items: { properties: { count: { type: 'integer' } } }, uniqueItems: true },
		to: { format: 'email' },
		kind: { enum: ['a', 'b'] },
	};
	const schema = {
		required: ['due'],
		anyOf: [{ required: ['id'] }, { required: ['name'] }],
		properties,
	};
	const lines = [{ count: 1 }, { count: '2' }, { count: 1 }];
	const { error } = await check(schema, { title: '', amount: 501, lines, to: 'nobody', kind: 'c' });

	expect(error.message.slice(0, -1).split('; ').sort()).toEqual([
		'data.amount must be at most 500',
		'data.due is required',
		'data.id is required, or data.name is required',
		'data.kind must be one of "a", "b"',
		'data.lines must not repeat an entry',
		'data.lines[1].count must be a whole number',
		'data.title must not be empty',
		'data.to must be an email address',
	]);
	expect(error.details.rule).toBe('schemas: create_task');
	expect(api.requests).toEqual([]);
});

const number = { type: 'number', 'x-unit': 'EUR' };
test.each([
	[
		'draft-07',
		'http://json-schema.org/draft-07/schema#',
		{ definitions: { number } },
		{ items: [{ $ref: '#/definitions/number' }] },
	],
	[
		'2020-12',
		'https://json-schema.org/draft/2020-12/schema',
		{ $defs: { number } },
		{ prefixItems: [{ $ref: '#/$defs/number' }] },
	],
	['an unnamed draft-07', undefined, {}, { items: [number] }],
	['an unnamed 2020-12', undefined, {}, { prefixItems: [number] }],
])('%s works, with a local $ref and a shared $id', async (_, $schema, definitions, pair) => {
	const schema = {
		$schema,
		$id: 'task',
		...definitions,
		properties: { pair, child: { $ref: '#' } },
	};
	expect(verdictOf(await check(schema, { pair: [1] }))).toBe('completed');
	expect((await check(schema, { child: { pair: ['1'] } })).error.message).toBe(
		'data.child.pair[0] must be a number.',
	);
});

test.each([
	'{"create_task": ',
	'[]',
	'{"crm.*": {"type": "strng"}}',
	'{"create_task": {"requird": ["due"]}}',
	'{"create_task": {"format": "emial"}}',
	'{"create_task": {"$ref": "https://schemas.invalid/task.json"}}',
	'{"create_task": {"$async": true}}',
])('the broken option %s sends nothing', async (schemas) => {
	expect(verdictOf(await api.result({ advancedOptions: { schemas } }, createTask()))).toBe(
		'INVALID_SCHEMA',
	);
	expect(api.requests).toEqual([]);
});

test('validation never coerces, fills or strips', async () => {
	const properties = { price: { type: 'number', multipleOf: 0.01 }, due: { default: 'today' } };
	expect(verdictOf(await check({ properties }, { price: '19.99' }))).toBe('VALIDATION_ERROR');
	await check({ properties }, { price: 19.99, extra: 1 });
	expect(api.requests[0].body.data).toEqual({ title: 'x', price: 19.99, extra: 1 });
});

test('prompt help covers what the API offers and the lists allow', async () => {
	const services = [
		{ name: 'tasks', configured: true, operations: ['create', 'list'] },
		{ name: 'gmail', configured: true, operations: ['send'] },
		{ name: 'crm', configured: false, operations: ['create'] },
	];
	api.answerAll({ body: { services } });
	const schemas = '{"tasks.create": {"required": ["due"]}}';
	const advancedOptions = { includeAgentPrompt: true, blockedActions: 'send_email', schemas };
	const { result } = await api.result({ operation: 'getCapabilities', advancedOptions });

	const labels = [...result.agent_prompt.matchAll(/"action":"(\w+)"/g)].map(([, label]) => label);
	expect(labels).toEqual(['create_task', 'list_tasks']);
	const passes = (action) => built.compileSchema(result.action_schema)(action, '').length === 0;
	const withDue = createTask('', { data: { title: 'x', due: 'soon' } });
	expect([withDue, sendEmail()].map(passes)).toEqual([true, false]);
	expect(unportable(result.action_schema, '', ['additionalProperties'])).toEqual([]);

	const only = { ...advancedOptions, allowedActions: 'tasks.create' };
	const single = await api.result({ operation: 'getCapabilities', advancedOptions: only });
	expect(single.result.action_schema.properties.data.required).toEqual(['due', 'title']);
});
