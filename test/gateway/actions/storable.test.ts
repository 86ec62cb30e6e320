import { createHash } from 'node:crypto';
import { task, useGateway, verdict } from '../support/fixture';

// Values that SQLite takes as they come, and PostgreSQL does not.
const world = useGateway(() => ({ approvals: { expire_after: '60000.5ms' } }));

/** Characters of four bytes, which do not compress. */
const wide = (length) =>
	String.fromCodePoint(
		...Array.from({ length }, (_, n) => {
			const noise = createHash('sha256').update(String(n)).digest().readUInt32BE();
			return 0x10000 + (noise % 0xf0000);
		}),
	);

test('a time in the config may have a fraction of a millisecond', async () => {
	const { body } = await world.agent.get(`/v1/approvals/${await world.ask(task())}`);
	expect(Date.parse(body.expires_at) - Date.parse(body.created_at)).toBe(60_001);
});

test('the longest idempotency key is stored', async () => {
	const action = task(undefined, { idempotency_key: wide(255), correlation_id: wide(255) });
	const first = await world.agent.execute(action);
	expect(verdict(first)).toEqual([200, 'completed', undefined]);
	expect((await world.agent.execute(action)).body).toEqual(first.body);
});

test('a callback that is too long once encoded is refused', async () => {
	const reply = await world.agent.post('/v1/subscriptions', {
		url: `${world.api.url}/${wide(900)}`,
	});
	expect([reply.status, reply.body.error.code]).toEqual([422, 'CALLBACK_NOT_ALLOWED']);
});
