import { openDatabase } from '../../../gateway/src/platform/database/open';
import { audit } from '../../../gateway/src/records/audit/entries';
import { until } from '../../support/until';
import { task, useGateway, write } from '../support/fixture';

const world = useGateway();

test('80,000 blank fields below a long name are refused, before any path is made of them', async () => {
	const blanks = Object.fromEntries(Array.from({ length: 80_000 }, (_, index) => [index, '']));
	const { body } = await world.agent.execute(write({ body: { ['n'.repeat(20_000)]: blanks } }));
	expect(body.error).toMatchObject({
		code: 'INPUT_TOO_LARGE',
		message: expect.stringContaining('long names'),
	});
});

test('Activity takes in 200 expiries of large requests with a heap of 256 MB', async () => {
	const { gateway, agent } = world;
	await gateway.stop();
	const facts = { orders: Array.from({ length: 131_000 }, () => ({})) };
	const db = await openDatabase(gateway.env.HERMES_DATABASE_URL);
	for (const [type, payload] of [
		['approval.requested', { ...task(), facts }],
		['approval.expired'],
	])
		await db.transaction(async (tx) => {
			for (let index = 0; index < 200; index++)
				audit(tx, {
					type,
					actor: 'bot',
					requester: 'bot',
					route: 'tasks.create',
					record_id: `apr_${index}`,
					payload,
				});
		});
	await db.close();
	gateway.env.NODE_OPTIONS += ' --max-old-space-size=256';
	await gateway.start();
	const expired = async () =>
		(await agent.get('/v1/activity?status=expired&limit=1')).body.data?.[0];
	expect(await until(expired, 150_000)).toMatchObject({ approval_id: 'apr_199' });
}, 180_000);
