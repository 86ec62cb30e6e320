import { testFaults, useProvider } from './fakes/provider';
import { fakeWhatsApp, refusal, TOKEN } from './fakes/whatsapp';

const world = useProvider(
	fakeWhatsApp,
	(base_url) => ({ whatsapp: { base_url, access_token: TOKEN, phone_number_id: '1055' } }),
	TOKEN,
);
const to = '+447700900123';
const send = (data) => world.run('whatsapp.send', { to, ...data });
const preview = (data) => world.dryRun('whatsapp.send', { to, ...data });

testFaults(world, 'whatsapp.send', () => ({ to, text: crypto.randomUUID() }), 'unknown');

test('text arrives intact', async () => {
	const { result } = await send({ text: 'Grüße 👋\n"x"' });
	expect(result).toMatchObject({ message_id: 'wamid.1', to, message_status: 'accepted' });
	expect(world.fake.effects[0].text).toEqual({ body: 'Grüße 👋\n"x"' });
});

test.each([
	'+44 (0)7700 900-123',
	'0044 7700.900123',
	'(+44) 7700–900123',
	'\u202a+44\u00a07700 900123\u202c',
	'whatsapp:+447700900123',
])('reads the number %s', async (written) => {
	expect((await preview({ to: written, text: 'Hi' })).result.would_send.body.to).toBe(to);
});

test.each([
	...['07700 900123', '(415) 555-0123', 4155550123, `${to}, ${to}`, `${to} ext 4`].map((number) => [
		{ to: number, text: 'Hi' },
		'country code',
	]),
	[{ text: 'Hi', template: 'hello_world' }, 'not both'],
	[{ text: ' ' }, 'needs data.text or data.template'],
	[{ text: 'x'.repeat(4097) }, '4096'],
	[{ template: {} }, 'name of a template'],
	[{ template: { name: 'a', language: 'German' } }, 'must be a code'],
	[{ template: { name: 'a', parameters: [{}] } }, 'text or a number'],
	[{ template: { name: 'a', parameters: { 2: 'x' } } }, 'no gap'],
])('refuses bad data %#', async (data, cause) => {
	expect((await preview(data)).error.message).toContain(cause);
});

test('text outside the 24 hours is accepted, and the result claims no delivery', async () => {
	world.fake.isWindowOpen = false;
	const { status, result } = await send({ text: 'Late' });
	expect([status, result.message_status, world.fake.effects]).toEqual([
		'completed',
		'accepted',
		[],
	]);
	expect(result.note).toMatch(/does not mean that it was delivered.*24 hours/);
});

test('a closed window that is reported at once comes with a remedy', async () => {
	world.faults.push(() => refusal(131047));
	expect((await send({ text: 'Later' })).error.message).toContain('approved template instead');
});

test('a template by name is sent outside the 24 hours', async () => {
	world.fake.isWindowOpen = false;
	expect((await send({ template: 'hello_world' })).status).toBe('completed');
	expect(world.fake.effects.map(({ template }) => template)).toEqual([
		{ name: 'hello_world', language: { code: 'en_US' } },
	]);
});

test.each([
	[['Nia', 7], []],
	[{ 2: 7, 1: 'Nia' }, []],
	[{ who: 'Nia', days: 7 }, ['who', 'days']],
])('fills a template from %j', async (parameters, names) => {
	const template = { name: 'shipped', language: 'pt-br', parameters, footer: 'x' };
	expect((await send({ template })).result.unused_fields).toEqual(['template.footer']);
	const values = ['Nia', '7'].map((text, i) => ({ type: 'text', text, parameter_name: names[i] }));
	const [{ type, parameters: sent }] = world.fake.effects[0].template.components;
	expect([type, sent]).toEqual(['body', expect.arrayContaining(values)]);
	if (names.length === 0) expect(sent).toEqual(values);
});

test.each([
	[130429, 400, 'completed', 2],
	[131056, 400, 'completed', 2],
	[131048, 400, 'failed', 1],
	[130429, 500, 'unknown', 1],
])('code %i with HTTP %i is %s', async (code, status, outcome, writes) => {
	world.faults.push(() => ({ ...refusal(code), status }));
	expect((await send({ text: `${code} ${status}` })).status).toBe(outcome);
	expect(world.writes()).toHaveLength(writes);
});

test('a 200 that names no message is no success', async () => {
	world.faults.push(() => ({ body: '<html>' }));
	expect((await send({ text: 'Proxy' })).status).toBe('unknown');
});
