import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { actionOn } from '../support/actions';
import { startGateway } from '../support/gateway';
import { reload } from '../support/reload';
import { startServer } from '../support/server';
import { COLOURS, STYLE_TABLE, SWAGGER, VENDOR } from './fakes/vendor';
import { runApproved } from './support/google';

const folder = mkdtempSync(join(tmpdir(), 'hermes-requests-'));
const ID = '9007199254740993123';
let api, gateway, corrected;

function configWith(routes = {}, more = {}) {
	const described = (name) => ({
		base_url: api.url,
		openapi: join(folder, `${name}.json`),
		operations: ['*'],
	});
	const apis = { v: { ...described('v'), ...more }, old: described('old') };
	return { services: { custom_api: { apis, routes } } };
}

beforeAll(async () => {
	writeFileSync(join(folder, 'v.json'), JSON.stringify(VENDOR));
	writeFileSync(join(folder, 'old.json'), JSON.stringify(SWAGGER));
	api = await startServer();
	gateway = await startGateway({
		...configWith({
			'v.pay': {
				sensitive: { required: ['fee'], properties: { fee: { type: 'integer', minimum: 50 } } },
				schema: { properties: { amount: { maximum: 100 } } },
			},
			'v.plain': {
				api: 'v',
				method: 'GET',
				path: '/plain/{days}',
				schema: { properties: { days: { type: 'array' } } },
			},
		}),
		policy: {
			rules: [
				{ name: 'draft', route: ['v.publish'], when: 'data.mode == "live"', effect: 'block' },
			],
		},
	});
});
beforeEach(() => void (api.requests.length = 0));
afterAll(async () => {
	await Promise.all([gateway.close(), corrected?.close(), api.close()]);
	rmSync(folder, { recursive: true });
});

const action = (route, data) => ({ ...actionOn(route, data), idempotency_key: randomUUID() });
async function sent(route, data, by = gateway) {
	const { status, error } = await runApproved(by, action(route, data));
	expect([status, error?.message]).toEqual(['completed', undefined]);
	return api.requests.at(-1);
}
async function refusal(route, data, by = gateway) {
	const before = api.requests.length;
	const { error } = (await by.agent.execute(action(route, data))).body;
	expect(api.requests).toHaveLength(before);
	return `${error.code}: ${error.message}`;
}
const command = (config, ...words) =>
	new GatewayProcess(folder, config).cli(...words).catch((error) => error.stderr);

test.each(STYLE_TABLE)('the %s has the style %s, explode %s', async (...row) => {
	const [where, , , ...texts] = row;
	for (const [index, color] of COLOURS.entries()) {
		if (!texts[index]) continue;
		const { url, headers } = await sent(
			`v.style${STYLE_TABLE.findIndex((one) => String(one) === String(row))}`,
			{ color },
		);
		expect(where === 'header' ? headers.color : url.replace(/^\/s\d+[/?]/, '')).toBe(texts[index]);
	}
});

test("a form's fields are written as its file says, and a list repeats its name", async () => {
	const data = {
		MediaUrl: ['a', 'b'],
		Tags: ['x', 'y'],
		Meta: { k: ['v'] },
		Rows: [1],
		Ask: { q: 1 },
	};
	expect(decodeURIComponent((await sent('v.message', data)).text)).toBe(
		'MediaUrl=a&MediaUrl=b&Tags=x,y&Meta[k][0]=v&Rows=[1]&Ask={"q":1}',
	);
	const old = await sent('old.message', { multi: ['a', 'b'], pipes: ['a', 'b'], csv: ['a', 'b'] });
	expect(decodeURIComponent(old.text)).toBe('multi=a&multi=b&pipes=a|b&csv=a,b');
	expect(old.headers.accept).toBe('text/csv');
});

test('a JSON parameter is one JSON text', async () => {
	expect((await sent('v.search', { ids: ['a', 'b'] })).query).toEqual({ ids: '["a","b"]' });
});

test.each([
	['v.message', { Tags: ['x,y'] }, 'would be read as several'],
	['v.message', { Spread: { mediaurl: 'z' } }, 'names another field'],
	['v.message', { Spread: { 'Meta[k]': 'z' } }, 'square brackets'],
	['v.remove', { id: 1, 'If-Match': 'a\r\nHost: b' }, 'must be one line'],
	['v.remove', { id: 1, if_match: 'a' }, 'must be written If-Match'],
	['v.pay', { id: '12' }, 'data.id'],
	['v.plain', { days: ['mon,tue'] }, 'would be read as several'],
])('%s refuses %j', async (route, data, words) => {
	expect(await refusal(route, data)).toContain(words);
});

test('an optional header is a field, unless it signs in or routes', async () => {
	const withheld = {
		'X-Pass': 'a',
		'X-Auth-Token': 'a',
		'X-HTTP-Method-Override': 'PUT',
		'Stripe-Account': 'a',
	};
	const { headers, text } = await sent('v.remove', { id: 1, 'If-Match': '"7"', ...withheld });
	expect([headers['if-match'], text]).toEqual(['"7"', '']);
	for (const name of Object.keys(withheld))
		expect(headers).not.toHaveProperty([name.toLowerCase()]);
	const { services } = (await gateway.agent.get('/v1/capabilities')).body;
	const { properties } = services.find(({ name }) => name === 'v').schemas.remove;
	expect(Object.keys(properties)).toEqual(['id', 'If-Match']);
});

test('Accept follows the file', async () => {
	expect((await sent('v.search', {})).headers.accept).toBe('application/vnd.api+json');
});

test('an int64 is sent as its digits, and text that looks like one stays text', async () => {
	const { text } = await sent('v.pay', { id: ID, lines: [{ id: ID }], note: ID });
	expect(text).toBe(`{"id":${ID},"lines":[{"id":${ID}}],"note":"${ID}"}`);
	expect((await sent('v.remove', { id: ID })).url).toBe(`/things/${ID}`);
});

test('an int64 may be written as a number', async () => {
	const written = JSON.stringify(action('v.pay', { id: ID })).replace(`"${ID}"`, ID);
	await gateway.agent.post('/v1/actions/execute', written);
	expect(api.requests.map(({ text }) => text)).toEqual([`{"id":${ID}}`]);
});

test('the digits of an int64 pass no bound', async () => {
	expect(await refusal('v.pay', { amount: ID })).toMatch(/data\.amount must be at most 100/);
	expect(await refusal('v.pay', { fee: ID })).toContain('APPROVAL_REQUIRED');
});

test('a route that is written by hand takes a list in its path', async () => {
	expect((await sent('v.plain', { days: ['mon', 'tue'] })).url).toBe('/plain/mon,tue');
});

test('a default is filled in, and rules and the approver see it', async () => {
	const { url, headers } = await sent('v.publish', { mode: 'test' });
	expect([url, headers['x-version']]).toEqual(['/users/me/publish?mode=test', '2']);
	expect(await refusal('v.publish', {})).toContain('BLOCKED_ACTION');
	const asked = await gateway.agent.post('/v1/approvals', action('v.publish', { mode: 'other' }));
	const approval = await gateway.approver.get(`/v1/approvals/${asked.body.result.approval_id}`);
	expect(approval.body.sent_as).toEqual({ user: 'me', 'X-Version': '2' });
});

test('a field that is read-only through allOf is not demanded', async () => {
	const data = { name: 'a', parent: { name: 'b' } };
	expect((await sent('v.create', data)).body).toEqual(data);
	expect(await refusal('v.create', { name: 'a', parent: {} })).toMatch(
		/: data\.parent\.name [^;]*$/,
	);
});

test('an optional body is left out, or else must be whole', async () => {
	expect((await sent('v.cancel', {})).text).toBe('');
	expect(await refusal('v.cancel', { note: 'a' })).toContain('data.reason');
});

test('the config retypes a field, fixes a value and says how a list is sent', async () => {
	const fields = { ts: { type: 'string' }, channel: { value: 'C1' }, token: { value: 'xoxb-1' } };
	const plain = { api: 'v', method: 'POST', path: '/sms', body: 'form' };
	corrected = await startGateway(
		configWith({
			'v.update': { fields },
			'v.sms': { ...plain, fields: { to: { sent_as: 'repeated' } } },
		}),
	);
	const { body } = await sent('v.update', { ts: '1.100' }, corrected);
	expect(body).toEqual({ ts: '1.100', channel: 'C1', token: 'xoxb-1' });
	expect((await sent('v.sms', { to: ['a', 'b'] }, corrected)).text).toBe('to=a&to=b');
	for (const name of ['channel', 'Channel'])
		expect(await refusal('v.update', { ts: '1', [name]: 'C2' }, corrected)).toContain(
			'set by the route',
		);

	const { services } = (await corrected.agent.get('/v1/capabilities')).body;
	expect(JSON.stringify(services.find(({ name }) => name === 'v').schemas.update)).not.toMatch(
		/channel|token/,
	);
	const asked = await corrected.agent.post('/v1/approvals', action('v.update', { ts: '2' }));
	const approval = await corrected.approver.get(`/v1/approvals/${asked.body.result.approval_id}`);
	expect(approval.body.sent_as).toEqual({ channel: 'C1' });
	const dry = await corrected.agent.post('/v1/actions/dry-run', action('v.update', { ts: '3' }));
	expect(JSON.stringify(dry.body)).toContain('"token":"[redacted]"');
});

test('an approval does not outlive a change to a fixed value', async () => {
	const fixing = (value) =>
		configWith({ 'v.update': { fields: { channel: { value }, token: { value: 'xoxb-1' } } } });
	await reload(gateway, fixing('C1'));
	const update = action('v.update', { ts: 1 });
	const { approval_id } = (await gateway.agent.post('/v1/approvals', update)).body.result;
	await gateway.approver.decide(approval_id, 'approve');
	await reload(gateway, fixing('C2'));
	const { error } = (await gateway.agent.execute({ ...update, approval_id })).body;
	expect([error.code, api.requests]).toEqual([expect.stringContaining('APPROVAL'), []]);
});

test.each([
	[
		{ schema: { properties: { ts: { type: 'string' } } } },
		'No value can fit the field ts of v.update',
	],
	[{ fields: { chanel: { value: 'C1' } } }, 'Did you mean channel?'],
])('check of %j says: %s', async (route, words) => {
	expect(await command(configWith({ 'v.update': route }), 'check')).toContain(words);
});

test("openapi list uses the config's headers, also while operations has a mistake", async () => {
	const list = (more) => command(configWith({}, more), 'openapi', 'list', 'v.json');
	expect(await list({})).toMatch(/^accounts .* it needs the header xero-tenant-id/m);
	expect(await list({ headers: { 'Xero-Tenant-Id': 't' }, operations: ['acounts'] })).toMatch(
		/^accounts .* read-only$/m,
	);
});
