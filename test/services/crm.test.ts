import { buildHandlers } from '../../gateway/src/app/services';
import { until } from '../support/until';
import { fakeHubSpot, TOKEN } from './fakes/hubspot';
import { FAULTS, testFaults, useProvider } from './fakes/provider';

const settings = (base_url) => ({ crm: { base_url, access_token: TOKEN, api_version: '2026-03' } });
const world = useProvider(fakeHubSpot, settings, TOKEN);
const email = 'nia@example.com';
const unique = () => crypto.randomUUID();
const newcomer = () => ({ email: `${unique()}@example.com`, properties: { firstname: 'Ola' } });
const change = () => ({ email, properties: { phone: unique() } });

testFaults(world, 'crm.create', newcomer, 'completed');
testFaults(world, 'crm.update', change, 'completed');
testFaults(world, 'crm.add_note', () => ({ email, note: unique() }), 'unknown');

test('create never changes a contact that exists', async () => {
	const data = { email: ' Nia <NIA@example.com>', properties: { firstname: 'Other' } };
	const { error } = await world.run('crm.create', data);
	expect(error).toMatchObject({ code: 'CONTACT_EXISTS', details: { contact_id: '1' } });
	expect(world.writes()).toEqual([]);
});

test.each([
	['an older contact that took the address', { firstname: 'Ola' }, '2020-01-01T00:00:00Z'],
	["someone else's new contact", { firstname: 'Other' }, undefined],
])('an unanswered create does not claim %s', async (_, properties, createdAt) => {
	const data = newcomer();
	world.faults.push(
		() => (world.fake.add({ email: data.email, ...properties }, createdAt), 'drop'),
	);
	expect((await world.run('crm.create', data)).status).toBe('unknown');
});

test('an unanswered create without an email stays unknown', async () => {
	world.faults.push(FAULTS.dropAfter);
	expect((await world.run('crm.create', { properties: { lastname: 'A' } })).status).toBe('unknown');
	expect(world.fake.effects).toHaveLength(1);
});

test('a create that HubSpot carries out late settles itself', async () => {
	let finish;
	world.faults.push((_, carryOut) => ((finish = carryOut), 'drop'));
	expect((await world.run('crm.create', newcomer())).status).toBe('unknown');
	finish();
	expect(await until(async () => (await world.again()).result.contact_id)).toBe('2');
	expect(world.writes()).toHaveLength(1);
});

test('an unanswered update does not overwrite a later change', async () => {
	const [nia] = world.fake.contacts;
	world.faults.push((_, carryOut) => (carryOut(), world.fake.change(nia, { phone: '2' }), 'drop'));
	expect((await world.run('crm.update', change())).status).toBe('unknown');
	expect([nia.properties.phone, world.writes().length]).toEqual(['2', 1]);
});

test('an unanswered change of address is found by id', async () => {
	world.faults.push(FAULTS.dropAfter);
	const properties = { Email: 'New@example.com', firstname: null, interests: ['a', 'b'], phone: 5 };
	expect((await world.run('crm.update', { email, properties })).status).toBe('completed');
	expect(world.fake.effects).toEqual([
		{ properties: { email: 'new@example.com', firstname: '', interests: 'a;b', phone: '5' } },
	]);
});

test.each([
	['crm.create', newcomer, undefined, 'failed'],
	['crm.create', newcomer, 3, 'failed'],
	['crm.create', newcomer, 30, 'unknown'],
	['crm.update', change, undefined, 'failed'],
	['crm.update', change, 3, 'failed'],
	['crm.update', change, 3, 'unknown', 'another time'],
])('settles a write that left no trace %#', async (route, data, minutes, status, ...[changed]) => {
	const updated_at = changed ?? world.fake.contacts[0].updatedAt;
	const notes = minutes ? { sent_at: Date.now() - minutes * 60_000, id: '1', updated_at } : {};
	const { settle } = buildHandlers(settings(world.server.url)).get(route).prepare(data());
	expect([(await settle({ notes })).status, world.writes()]).toEqual([status, []]);
});

test('a note stays text, and an address stays inside its path', async () => {
	const odd = 'a/../b?c#d+e@example.com';
	world.fake.add({ email: odd });
	const { result } = await world.run('crm.add_note', { email: odd, note: '<b>1</b> & 2\r\nü' });
	expect(result).toMatchObject({ note_id: '901', contact_id: '2' });
	expect(world.fake.effects[0].properties.hs_note_body).toBe('&lt;b&gt;1&lt;/b&gt; &amp; 2<br>ü');
});

test.each([
	['crm.update', { ...change(), email: 'no@example.com' }, 'has no contact'],
	['crm.update', { ...change(), contact_id: 2 }, 'is contact 1, not 2'],
	['crm.update', { contact_id: 1, properties: { shoe: 4 } }, 'names and values'],
	['crm.add_note', { contact_id: '7', note: 'x' }, 'has no contact'],
])('%s fails cleanly for %j', async (route, data, cause) => {
	const { status, error } = await world.run(route, data);
	expect([status, world.fake.effects]).toEqual(['failed', []]);
	expect(error.message).toContain(cause);
});

test.each([
	['crm.create', {}, 'A contact needs'],
	['crm.create', { email, properties: { email: 'b@example.com' } }, 'differ'],
	['crm.create', { email: '..' }, 'one email address'],
	['crm.create', { email, properties: { 'First name': 'x' } }, 'internal name'],
	['crm.create', { email, properties: { phone: {} } }, 'must be text'],
	['crm.update', { email }, 'something to change'],
	['crm.add_note', { contact_id: '../notes', note: 'x' }, 'digits'],
	['crm.add_note', { email }, 'text of the note'],
	['crm.add_note', { email, note: '<'.repeat(20_000) }, '65536'],
])('refuses bad data %#', async (route, data, cause) => {
	expect((await world.dryRun(route, data)).error.message).toContain(cause);
});
