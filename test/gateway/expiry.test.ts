import { until } from '../support/until';
import { read, useGateway, verdict, write } from './support/fixture';

const world = useGateway(() => ({ approvals: { expire_after: '1h' } }));
const EXPIRED = [403, 'expired', 'APPROVAL_EXPIRED'];
const [waiting, refused] = [read(), read()];
let approved, spent, waitingId;

beforeAll(async () => {
	approved = await world.approved(write());
	spent = await world.approved(write());
	await world.agent.execute(spent);
	await world.approver.decide(await world.ask(refused), 'reject');
	waitingId = await world.ask(waiting);
	world.gateway.clock.advance(3_600_000);
	await until(
		async () => (await world.agent.get(`/v1/approvals/${waitingId}`)).body.status === 'expired',
	);
});

test('an expired approval runs nothing', async () => {
	expect(verdict(await world.agent.execute(approved))).toEqual(EXPIRED);
	expect((await world.agent.execute({ ...approved, approval_id: '' })).body.status).toBe(
		'approval_required',
	);
	expect(world.api.requests).toEqual([]);
});

test('an expired approval cannot be decided', async () => {
	expect(verdict(await world.approver.decide(waitingId, 'approve'))).toEqual(EXPIRED);
});

test('the hold on a pending or rejected action ends', async () => {
	expect((await world.agent.execute(waiting)).body.status).toBe('completed');
	expect((await world.agent.execute(refused)).body.status).toBe('completed');
});

test('a spent approval keeps its result', async () => {
	expect((await world.agent.execute(spent)).body.status).toBe('completed');
	expect(world.api.requests).toEqual([]);
});

test('the list shows what has expired', async () => {
	const { body } = await world.approver.get('/v1/approvals?status=expired');
	expect(body.data.map(({ id }) => id)).toEqual([waitingId, approved.approval_id]);
});
