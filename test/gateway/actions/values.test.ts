import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';

let api, gateway;
const google = { client_id: 'id', client_secret: 'secret', refresh_token: 'token' };
const pay = {
	type: 'function',
	function: {
		name: 'pay',
		description: 'Pay a bill',
		parameters: {
			required: ['n'],
			properties: { n: { type: 'integer' }, memo: { type: 'string' } },
		},
	},
};

beforeAll(async () => {
	api = await startServer();
	const provider = { ...google, base_url: api.url, oauth_url: api.url };
	gateway = await startGateway({
		time_zone: 'Europe/Berlin',
		services: {
			gmail: provider,
			google_calendar: provider,
			whatsapp: { access_token: 'token', phone_number_id: '1', base_url: api.url },
			custom_api: {
				apis: { shop: { base_url: api.url } },
				routes: {
					'shop.pay': { api: 'shop', method: 'POST', path: '/', sensitive: false, schema: pay },
				},
			},
		},
	});
});
beforeEach(() => void (api.requests.length = 0));
afterAll(() => Promise.all([gateway.close(), api.close()]));

function act(route, data) {
	const [target_service, operation] = route.split('.');
	return { action: route, target_service, operation, data };
}
/** What the approver is shown, or the refusal. */
async function shown(route, data) {
	const { result, error } = (await gateway.agent.post('/v1/approvals', act(route, data))).body;
	if (error) return error.message;
	const { body } = await gateway.approver.get(`/v1/approvals/${result.approval_id}`);
	expect(body.unused_fields).toEqual([]);
	return { ...body.action.data, ...body.sent_as };
}
async function callTool(name, args) {
	const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } };
	return JSON.parse((await gateway.agent.post('/mcp', call)).body.result.content[0].text);
}

test('an unset field is left out of what is shown, approved and sent', async () => {
	const to = 'ana@example.com';
	expect(await shown('gmail.send', { to, cc: null, subject: null })).toEqual({ to });
	const { body } = await gateway.agent.post('/v1/approvals', act('shop.pay', { n: 1, memo: null }));
	await gateway.approver.decide(body.result.approval_id, 'approve', { data: { n: 2, memo: null } });
	await gateway.agent.execute(act('shop.pay', { n: 1 }));
	await callTool('shop_pay', { n: 3, memo: null });
	expect(api.requests.map((request) => request.body)).toEqual([{ n: 2 }, { n: 3 }]);
});

test("the id of n8n's tool call is no data, so the same call runs once", async () => {
	await callTool('shop_pay', { n: 4, toolCallId: 'call_1' });
	expect(await callTool('shop_pay', { n: 4, toolCallId: 'call_2' })).toMatchObject({
		replayed: true,
	});
	expect(api.requests.map((request) => request.body)).toEqual([{ n: 4 }]);
});

const NINE = '2027-04-06T09:00:00';
const IN_NEW_YORK = `${NINE}-04:00`;
describe.each([
	['google_calendar.create_event', 'start', { title: 'x', end: '2027-04-07T09:00:00-04:00' }],
	['reminders.create', 'due', { text: 'x' }],
	['tasks.create', 'due', { title: 'x' }],
])('a zone beside the time of %s', (route, field, rest) => {
	const timeOf = async (time, more) => {
		const data = await shown(route, { ...rest, [field]: time, ...more });
		return data[field] ?? data;
	};

	test('is honoured in each spelling', async () => {
		const zone = 'America/New_York';
		for (const [time, more] of [
			[NINE, { timeZone: zone }],
			[NINE, { time_zone: 'america/new york' }],
			[NINE, { TZ: 'UTC-4' }],
			[NINE, { [`${field}_timezone`]: '-04:00' }],
			[IN_NEW_YORK, { timezone: zone }],
			[{ dateTime: NINE, timeZone: zone, date: null }],
			[`${NINE}[${zone}]`],
			[`2027-04-06 09:00 ${zone}`],
		])
			expect(await timeOf(time, more)).toBe(IN_NEW_YORK);
		expect(await timeOf({ dateTime: NINE }, { timeZone: null })).toBe(`${NINE}+02:00`);
	});

	test('is refused if it is unknown or in conflict', async () => {
		for (const timeZone of ['Mars/Olympus', 'EST', 5])
			expect(await timeOf(NINE, { timeZone })).toMatch('data.timeZone must name a time zone');
		const conflict = 'has an offset that America/New_York does not have';
		const timeZone = 'America/New_York';
		expect(await timeOf(`${NINE}Z`, { timeZone })).toMatch(conflict);
		expect(await timeOf({ dateTime: NINE, timeZone: 'Asia/Tokyo' }, { timeZone })).toMatch(
			conflict,
		);
		expect(await timeOf('2027-03-14T02:30', { timeZone })).toMatch('skipped or repeated');
	});
});

test('the moment that is stored is the one in the zone', async () => {
	const data = { text: 'x', due: NINE, timeZone: 'America/New_York' };
	const { body } = await gateway.agent.execute(act('reminders.create', { ...data, text: 'now' }));
	expect(body.result).toMatchObject({ due: IN_NEW_YORK });
});

test.each([
	['["ana@example.com", "bo@example.com"]', ['ana@example.com', 'bo@example.com']],
	['Silva, Ana <ana@example.com>', ['ana@example.com']],
	[
		'bo@example.com, Silva, Ana <ana@example.com>; Li, Cy <cy@example.com>',
		['bo@example.com', 'ana@example.com', 'cy@example.com'],
	],
	['Bo; Ana <ana@example.com>', /"Bo", which is not an address/],
	['bo.example.com, Ana <ana@example.com>', /"bo.example.com", which is not/],
	['["ana@example.com", 5]', /each as text/],
	['["ana@example.com"', /not an address/],
])('the recipients %j', async (to, expected) => {
	const data = await shown('gmail.send', { to });
	if (Array.isArray(expected)) expect(data.to).toEqual(expected);
	else expect(data).toMatch(expected);
});

test.each([
	'\u202a+44 7700\u00a0900123\u202c',
	'\u2066+44\u20117700\u2011900123\u2069\ufe0f',
	'+44 07700 900123',
])('the pasted number %j', async (to) => {
	expect((await shown('whatsapp.send', { to, text: 'Hi' })).to).toBe('+447700900123');
});
