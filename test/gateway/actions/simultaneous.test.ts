import { until } from '../../support/until';
import { holdReplies, keyed, read, useGateway, write } from '../support/fixture';

const world = useGateway();
const fifty = (send) => Array.from({ length: 50 }, send);

/** Holds the outside call open until every other submission has been answered. */
async function statusesOfFifty(send) {
	const release = holdReplies(world.api);
	const statuses = [];
	const replies = fifty(async () => statuses.push((await send()).status));
	await until(() => world.api.requests.length + statuses.length >= 50);
	release();
	await Promise.all(replies);
	return statuses.sort();
}

test('50 submissions of one key cause one outside call', async () => {
	const action = keyed(read());
	expect(await statusesOfFifty(() => world.agent.execute(action))).toEqual([
		200,
		...Array(49).fill(409),
	]);
	expect(world.api.requests).toHaveLength(1);
});

test('50 submissions of one approval, each with its own key, cause one outside call', async () => {
	const action = await world.approved(write());
	const send = () => world.agent.post('/v1/actions/execute-approved', keyed(action));
	expect(await statusesOfFifty(send)).toEqual([200, ...Array(49).fill(409)]);
	expect(world.api.requests).toHaveLength(1);
});

test('50 submissions that find one approval by fingerprint cause one outside call', async () => {
	const action = write();
	await world.approved(action);
	expect(await statusesOfFifty(() => world.agent.execute(action))).toEqual([
		200,
		...Array(49).fill(403),
	]);
	expect(world.api.requests).toHaveLength(1);
});

test('50 approval requests with one key give one approval', async () => {
	const action = keyed(write());
	const ids = await Promise.all(fifty(() => world.ask(action)));
	expect([...new Set(ids)]).toEqual([expect.stringMatching(/^apr_/)]);
});

test('of 50 decisions, one stands', async () => {
	const id = await world.ask(write());
	const replies = await Promise.all(
		fifty((_, n) => world.approver.decide(id, n % 2 ? 'approve' : 'reject')),
	);
	const accepted = replies.filter(({ status }) => status !== 409).map(({ body }) => body);
	expect(accepted).toEqual([(await world.agent.get(`/v1/approvals/${id}`)).body]);
});
