import { actionOn, createTask } from '../support/actions';
import { outputOf, runInEngine, useApi } from '../support/node';
import { rule, rules } from '../support/panel';

const api = useApi();

async function outcome(given, route, data, options = {}) {
	const parameters = {
		operation: 'validateAction',
		...rules(...given),
		advancedOptions: { localOnly: true, ...options },
	};
	const nodes = [{ parameters, onError: 'continueRegularOutput' }];
	const [result] = outputOf(await runInEngine({ nodes, items: [actionOn(route, data)] }));
	return result.error?.code ?? result.status;
}
const API = 'custom_api.request';
const get = (path) => ({ api: 'shop', method: 'GET', path });
const mail = (to) => ({ to, subject: 'Hi', body: 'Hello' });

test.each([
	[API, ['path', 'startsWith', '/admin'], get('admin/users')],
	[API, ['path', 'startsWith', '/admin'], get('/orders/../admin/users')],
	[API, ['query.force', 'isNotEmpty', ''], get('/orders?force=1')],
	[
		'shell.run',
		['command', 'endsWith', '--force'],
		{ command: 'git push git@example.com:shop --force' },
	],
	['email.send', ['to', 'endsWith', '@rival.example'], mail('["b\\u0040rival.example"]')],
	[
		'whatsapp.send',
		['recipients', 'is', '+447700900123'],
		{ to: '0044 (0)7700 900123', text: 'Hi' },
	],
])('%s is blocked if %j, as it will be sent', async (route, row, data) => {
	expect(await outcome([rule(route, 'block', [row])], route, data)).toBe('BLOCKED_ACTION');
});

test('an address in the body is no recipient, and data with no plain form is not allowed', async () => {
	const own = [rule('email.send', 'allow', [['recipients', 'endsWith', '@ours.example']])];
	const data = { ...mail('Ana <a@ours.example>'), body: 'Ask b@theirs.example' };
	expect(await outcome(own, 'email.send', data)).toBe('valid');
	expect(await outcome(own, 'email.send', data, { useBuiltInCatalog: false })).toBe(
		'APPROVAL_REQUIRED',
	);
	expect(await outcome(own, 'email.send', mail('bob, a@ours.example'))).toBe('APPROVAL_REQUIRED');
});

test.each([
	['a rule one slip away', ['billing.refunds'], {}, 'INVALID_POLICY'],
	['a slip in the service', ['biling.*'], {}, 'INVALID_POLICY'],
	['a Schemas key one slip away', [], { 'billing.refunds': {} }, 'INVALID_POLICY'],
	['a rule for another route', ['billing.charge'], {}, 'valid'],
	[
		'two known routes',
		['billing.refunds'],
		{ 'billing.refund': {}, 'billing.refunds': {} },
		'valid',
	],
	['only a schema', [], { 'billing.refund': { required: ['amount'] } }, 'valid'],
	[
		'a schema of the envelope',
		[],
		{ 'billing.refund': { properties: { data: { required: ['order'] } } } },
		'INVALID_POLICY',
	],
])('with Local Only and %s', async (_, routes, schemas, expected) => {
	const given = routes.map((route) => rule(route, 'block', []));
	expect(
		await outcome(given, 'billing.refund', { amount: 5 }, { schemas: JSON.stringify(schemas) }),
	).toBe(expected);
});

test('two fields that differ only in case are refused', async () => {
	expect(await outcome([], 'tasks.create', { title: 'a', Title: 'b' })).toBe('VALIDATION_ERROR');
});

test('an id that n8n has rounded is refused, and the same as text is sent', async () => {
	const id = '9007199254740993123';
	const withId = (value) => ({ ...createTask('Long'), data: { title: 'Long', id: value } });
	expect((await api.result({}, withId(Number(id)))).error.message).toMatch(
		/data\.id .* Write it as text/,
	);
	expect((await api.result({}, withId(id))).status).toBe('completed');
});
