import { randomUUID } from 'node:crypto';
import { dropAfter, refusal, testGoogleRules, testRepeats, useGoogle } from './support/google';

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const EVENTS = '/calendar/v3/calendars/team%23a%40example.com/events';

function calendarApi({ method, path, query, body }, { events }) {
	const find = (id) => events.find((it) => it.id === id);
	const moment = ({ date, dateTime }) => Date.parse(date ?? RFC_3339.exec(dateTime)?.[0]);
	function insert() {
		if (path !== EVENTS) return refusal(404, 'notFound');
		if (!/^[a-v\d]{5,1024}$/.test(body.id)) return refusal(400, 'invalid');
		if (!(moment(body.start) < moment(body.end))) return refusal(400, 'timeRangeEmpty');
		if (find(body.id)) return refusal(409, 'duplicate');
		events.push({ ...body, ...query, status: 'confirmed', htmlLink: 'https://calendar.example/e' });
		return { body: events.at(-1) };
	}
	function get() {
		const found = find(path.replace(`${EVENTS}/`, ''));
		return found ? { body: found } : refusal(404, 'notFound');
	}
	return method === 'POST' ? ['insert', insert] : ['get', get];
}

const world = useGoogle(
	'google_calendar',
	calendarApi,
	() => ({ events: [] }),
	{ calendar_id: 'team#a@example.com' },
	{ time_zone: 'Europe/Berlin' },
);

const event = (data = {}) => ({
	action: 'create_calendar_event',
	target_service: 'google_calendar',
	operation: 'create_event',
	idempotency_key: randomUUID(),
	data: { title: randomUUID(), start: '2027-03-02 09:00', end: '2027-03-02T10:00Z', ...data },
});

testGoogleRules(world, event, 'insert', () => world.events);
testRepeats(world, event, 'insert', () => world.events);

test('Google gets what the dry run showed, with the description as text', async () => {
	const action = event({ title: 'Büro', description: '<a href="x">R&D</a>', attendees: [] });
	const body = {
		summary: 'Büro',
		description: '&lt;a href="x"&gt;R&amp;D&lt;/a&gt;',
		start: { dateTime: '2027-03-02T09:00:00+01:00' },
		end: { dateTime: '2027-03-02T10:00:00Z' },
	};
	const url = `${world.server.url}${EVENTS}?sendUpdates=none`;
	const dryRun = await world.gateway.agent.execute({ ...action, dry_run: true });
	expect([dryRun.body.result.would_send, world.calls]).toEqual([{ method: 'POST', url, body }, []]);
	const { result } = await world.run(action);
	expect(world.events).toMatchObject([{ ...body, id: result.event_id, sendUpdates: 'none' }]);
});

test('attendees need approval, and are invited', async () => {
	const attendees = ['Ana <ana@example.com>', { email: 'bo@example.com', optional: true, vip: 1 }];
	const action = event({ attendees, colour: 'red' });
	expect((await world.gateway.agent.execute(action)).body.status).toBe('approval_required');
	expect((await world.run(action)).result.unused_fields).toEqual(['colour', 'attendees.1.vip']);
	expect(world.events[0].sendUpdates).toBe('all');
	expect(world.events[0].attendees).toEqual([
		{ email: 'ana@example.com', displayName: 'Ana' },
		{ email: 'bo@example.com', optional: true },
	]);
});

test.each([
	['2027-02-26', '2027-02-27'],
	['2027-02-28', '2027-03-01'],
])('an all-day event includes its last day, %s', async (end, date) => {
	await world.run(event({ start: '2027-02-26', end }));
	expect(world.events).toMatchObject([{ start: { date: '2027-02-26' }, end: { date } }]);
});

test.each([
	[{ end: '2027-03-02T08:00Z' }, 'must be after'],
	[{ start: '2027-03-02', end: '2027-03-01' }, 'must not be before'],
	[{ start: '2027-03-02' }, 'both be dates'],
	[{ start: 'tomorrow' }, 'data.start must be a date and time'],
	[{ attendees: 'Ana' }, 'not an address'],
	[{ attendees: [{ name: 'Ana' }] }, 'email must be one address'],
])('%j is refused before any call', async (data, message) => {
	expect((await world.run(event(data))).error.message).toContain(message);
	expect(world.calls).toEqual([]);
});

test.each([
	['a lost reply', dropAfter, 1],
	['a lost request', 'drop', 2],
])('%s settles with one event', async (_, fault, inserts) => {
	world.faults.insert = [fault];
	expect((await world.run(event())).result.status).toBe('confirmed');
	expect([world.events.length, world.count('insert')]).toEqual([1, inserts]);
});

test.each(['confirmed', 'cancelled'])('a 409 reports the event as %s', async (status) => {
	world.faults.insert = [(act) => ((act().body.status = status), 'drop')];
	world.faults.get = [refusal(404, 'notFound')];
	expect((await world.run(event())).result.status).toBe(status);
	expect([world.events.length, world.count('insert')]).toEqual([1, 2]);
});

test('a refused repeat is not taken for a failure', async () => {
	world.faults.insert = [dropAfter, refusal(403, 'forbidden')];
	world.faults.get = [refusal(404, 'notFound')];
	const action = event();
	expect((await world.run(action)).status).toBe('unknown');
	expect([(await world.settled(action)).status, world.events.length]).toEqual(['completed', 1]);
});

test.each([true, false])('a kill (carried out: %s) settles with one event', async (acts) => {
	const action = event();
	await world.killDuring(action, 'insert', acts);
	expect([(await world.settled(action)).status, world.events.length]).toEqual(['completed', 1]);
});
