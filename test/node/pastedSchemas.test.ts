import cases from '../fixtures/pasted-schemas.json';
import { createTask } from '../support/actions';
import { useApi, verdictOf } from '../support/node';

const api = useApi();
const act = (data) => ({ action: 'pay', target_service: 'shop', operation: 'pay', data });
const run = (schemas, items, more = {}) =>
	api.results({ advancedOptions: { schemas, extraServices: 'shop', ...more } }, items);
const verdicts = async (schema, ...data) =>
	(await run(JSON.stringify({ 'shop.pay': schema }), data.map(act))).map(verdictOf);
const RIGHT = ['completed', 'VALIDATION_ERROR'];

test.each(cases)('$name', async ({ schema, valid, invalid }) => {
	expect(await verdicts(schema, valid, invalid)).toEqual(RIGHT);
});

const v4 = '3f2b8c1e-5d4a-4b6f-9a7c-2e1d0c9b8a76';
test.each([
	[{ format: 'uuid4' }, v4, v4.replace('-4b', '-1b')],
	[{ format: 'uint8' }, 255, 256],
	[{ format: 'idn-email' }, 'jörg@münchen.example', 'jörg'],
	[{ format: 'iri' }, 'https://example.com/ü', 'no scheme'],
	[{ format: 'ipvanynetwork' }, '10.0.0.0/8', '10.0.0.0/33'],
	[{ format: 'name-email' }, 'Ana <ana@example.com>', 'Ana'],
	[{ type: 'string', format: 'unix-epoch' }, 'any text', 5],
	[{ pattern: '^\\d{3}\\-\\d{4}$' }, '555-0100', '5550100'],
	[{ pattern: '^\\p{L}+\\-\\d$' }, 'ü-1', 'p{L}-1'],
	[{ pattern: '\\A\\d+\\Z' }, '12', 'A12Z'],
	[{ type: 'string', nullable: true, enum: ['a'] }, null, 'b'],
	[{ nullable: true, allOf: [{ type: 'integer' }] }, null, 1.5],
	[{ maximum: 5, exclusiveMaximum: true, minimum: 0, exclusiveMinimum: false }, 0, 5],
	[{ const: 2 ** 53 }, 2 ** 53, 2 ** 53 - 1],
	[{ type: 'integer', maximum: 2 ** 63 }, 7, 2 ** 64],
	[{ multipleOf: 0.123456789 }, 0, 1e308],
	[{ multipleOf: 0.01 }, 19.99, 19.990001],
	[{ if: { type: 'string' }, minContains: 1, type: 'string' }, 'x', 1],
	[
		JSON.parse('{"properties": {"__proto__": {"type": "number"}}}'),
		{},
		JSON.parse('{"__proto__": "x"}'),
	],
])('%j takes %j and refuses %j', async (value, valid, invalid) => {
	const schema = { required: ['value'], properties: { value } };
	const items = [valid, invalid].map((given) => ({
		output: JSON.stringify(act({ value: given })),
	}));
	// A number beyond 2^53 in a reply becomes text, so it goes in an item.
	if (typeof invalid === 'number') items[1] = act({ value: invalid });
	expect((await run(JSON.stringify({ pay: schema }), items)).map(verdictOf)).toEqual(RIGHT);
});

const parameters = { type: 'object', required: ['n'], properties: { n: { type: 'integer' } } };
test.each(
	Object.entries({
		'a Chat Completions tool': {
			type: 'function',
			function: { name: 'pay', strict: true, parameters },
		},
		'a Responses tool': { type: 'function', name: 'pay', parameters },
		'an MCP tool': { name: 'pay', title: 'Pay', inputSchema: parameters, annotations: {} },
		'a Claude tool': { name: 'pay', input_schema: parameters },
		'draft-04': { $schema: 'http://json-schema.org/draft-04/schema#', id: 'pay', ...parameters },
		components: { $ref: '#/components/schemas/Pay', components: { schemas: { Pay: parameters } } },
	}),
)('%s can be pasted whole', async (_, schema) => {
	expect(await verdicts(schema, { n: 1 }, { n: 'one' })).toEqual(RIGHT);
});

test.each([
	[
		{ pay: { properties: { to: { format: 'emial' } } } },
		'properties.to.format "emial" is not known. Did you mean "email"?',
	],
	[
		{ pay: { properties: { n: { maximun: 5 } } } },
		/properties\.n\.maximun .* Did you mean "maximum"\?/,
	],
	[{ pay: { components: { schemas: { A: { minlength: 1 } } } } }, /A\.minlength .* "minLength"/],
	[{ pay: { firstName: { type: 'string' } } }, 'A field goes under "properties"'],
	[{ pay: { lessThan: 5 } }, 'lessThan is no keyword'],
	[{ pay: { pattern: '(' } }, 'pattern cannot be read'],
	[parameters, '{"billing.refund": { your schema }}'],
	[{ name: 'pay', parameters }, 'does not say for which route'],
])('%j is refused with the cause', async (schemas, words) => {
	const [{ error }] = await run(JSON.stringify(schemas), [act({})]);
	expect(error.code).toBe('INVALID_SCHEMA');
	expect(error.message).toMatch(words);
});

test('x-sensitive in the panel holds an action, and cannot release one', async () => {
	const above50 = { 'x-sensitive': { properties: { n: { exclusiveMinimum: 50 } } } };
	const results = await run(JSON.stringify({ pay: above50 }), [act({ n: 50 }), act({ n: 51 })]);
	expect(results.map(verdictOf)).toEqual(['completed', 'APPROVAL_REQUIRED']);
	expect(results[1].error.details.rule).toBe('schemas: pay');
	const email = { ...act({ to: 'a@example.com' }), target_service: 'gmail', operation: 'send' };
	const [held] = await run('{"gmail.send": {"x-sensitive": false}}', [email]);
	expect(held.status).toBe('approval_required');
});

describe('null and empty text', () => {
	const text = { type: 'string', minLength: 1 };
	const sent = async (schema, data) => {
		const [result] = await run(JSON.stringify({ pay: schema }), [act(data)]);
		return result.error?.message ?? api.requests.at(-1).body.data;
	};

	test('are unset where the schema does not allow them, at any depth', async () => {
		const lines = { items: { properties: { sku: text }, additionalProperties: false } };
		const schema = { properties: { a: text, b: text, c: { type: ['string', 'null'] }, lines } };
		const data = { a: null, b: '', c: null, d: null, e: '', lines: [{ sku: null, odd: null }] };
		expect(await sent(schema, data)).toEqual({ c: null, d: null, e: '', lines: [{}] });
	});

	test('are refused in a required field or in a list', async () => {
		const schema = { required: ['a'], properties: { a: text, b: text, list: { items: text } } };
		expect(await sent(schema, { a: null, b: null, list: [null] })).toBe(
			'data.a must be text; data.list[0] must be text.',
		);
	});

	test('stay where the alternative that fits allows them', async () => {
		const clear = { properties: { kind: { const: 'clear' }, owner: { type: 'null' }, note: text } };
		const set = { properties: { kind: { const: 'set' }, owner: text } };
		const data = { kind: 'clear', owner: null };
		expect(await sent({ oneOf: [clear, set] }, { ...data, note: null })).toEqual(data);
	});

	test("are unset by the catalog's schemas too", async () => {
		await api.result({}, createTask('', { data: { title: 'x', due: null, priority: null } }));
		expect(api.requests[0].body.data).toEqual({ title: 'x' });
	});
});
