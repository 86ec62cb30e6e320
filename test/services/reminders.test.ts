import { keyed, useGateway, verdict } from '../gateway/support/fixture';
import { replicaOf, rowsOf } from '../support/gateway';
import { until } from '../support/until';
import { action, FAR } from './storedActions';

const world = useGateway();
const remind = async (due, text = 'Call Zoë') =>
	(await world.agent.execute(keyed(action('reminders.create', { text, due })))).body.result;
const cancel = (id, agent = world.agent) =>
	agent.execute(keyed(action('reminders.cancel', { id })));
const after = (milliseconds) => new Date(world.gateway.clock.now() + milliseconds).toISOString();

/** Events arrive in order, so those before a last reminder are all that there will be. */
async function heard() {
	const last = await remind(after(0));
	const events = () => world.api.requests.map(({ body }) => body);
	await until(() => events().some(({ data }) => data.id === last.id));
	await until(() => rowsOf(world.gateway, 'outbox').length === 0);
	return events().filter(({ data }) => data.id !== last.id);
}

beforeAll(() =>
	world.agent.post('/v1/subscriptions', { url: world.api.url, events: ['reminder.due'] }),
);

test('a reminder fires once, not early, and cannot be cancelled afterwards', async () => {
	await remind(FAR);
	const reminder = await remind(after(600));
	expect(reminder).toMatchObject({ text: 'Call Zoë', status: 'scheduled', fired_at: null });
	await until(() => world.api.requests.length);
	const events = await heard();
	expect(events).toMatchObject([
		{
			type: 'reminder.due',
			data: { id: reminder.id, text: 'Call Zoë', status: 'fired', fired_at: expect.any(String) },
		},
	]);
	expect(Date.parse(events[0].data.fired_at)).toBeGreaterThanOrEqual(Date.parse(reminder.due));
	expect(verdict(await cancel(reminder.id))).toEqual([200, 'failed', 'ALREADY_FIRED']);
});

test("an unknown reminder, or another's, is not cancelled", async () => {
	const other = await world.gateway.client('other', 'agent');
	for (const id of [(await remind(FAR)).id, 7, 'rem_\0'])
		expect(verdict(await cancel(id, other))).toEqual([200, 'failed', 'NOT_FOUND']);
});

test.each(['tomorrow at 9', '2030-01-01'])('a due of "%s" is not guessed', async (due) => {
	const reply = await world.agent.execute(action('reminders.create', { text: 'Call', due }));
	expect(verdict(reply)).toEqual([422, 'failed', 'VALIDATION_ERROR']);
});

test('what fell due after a kill fires once, unless it was cancelled', async () => {
	const due = after(60_000);
	const [kept, dropped] = await Promise.all([remind(due), remind(due)]);
	expect((await cancel(dropped.id)).body.result.status).toBe('cancelled');
	await world.gateway.stop('SIGKILL');
	expect(world.api.requests).toEqual([]);
	world.gateway.clock.advance(60_000);
	await world.gateway.start();
	expect((await heard()).map(({ data }) => data.id)).toEqual([kept.id]);
});

test('two gateways on one database fire each reminder once', async () => {
	const second = replicaOf(world.gateway);
	try {
		await second.start();
		const made = await Promise.all(Array.from({ length: 60 }, (_, n) => remind(after(n * 25))));
		await until(() => world.api.requests.length >= made.length);
		const fired = (await heard()).map(({ data }) => data.id);
		expect(fired.sort()).toEqual(made.map(({ id }) => id).sort());
	} finally {
		await second.stop('SIGKILL');
	}
});
