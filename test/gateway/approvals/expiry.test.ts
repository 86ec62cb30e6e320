import { until } from '../../support/until';
import { keyed, read, useGateway, verdict, write } from '../support/fixture';

const world = useGateway(() => ({ approvals: { expire_after: '1h' } }));
const EXPIRED = [403, 'expired', 'APPROVAL_EXPIRED'];
const [waiting, refused] = [read(), read()];
let approved, spent, waitingId;

beforeAll(async () => {
	approved = await world.approved(keyed(write()));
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

test.each([undefined, 'execute', 'report'])(
	'asking again with the key of an ended request gives its state (on_approval: %s)',
	async (on_approval) => {
		const [unanswered, rejected] = [1, 2].map(() => keyed(write({}, { on_approval })));
		const askAgain = async (action) => (await world.agent.post('/v1/approvals', action)).body;
		const approval_id = await world.ask(unanswered);
		await world.approver.decide(await world.ask(rejected), 'reject', { comment: 'Too much' });
		const refusal = { success: false, status: 'rejected', result: { comment: 'Too much' } };
		expect(await askAgain(rejected)).toMatchObject(refusal);
		expect((await askAgain(unanswered)).status).toBe('approval_pending');

		world.gateway.clock.advance(3_600_000);
		await until(async () => (await world.agent.get(`/v1/approvals/${approval_id}`)).body.outcome);

		expect(await askAgain(unanswered)).toMatchObject({
			success: false,
			status: 'expired',
			result: { approval_id },
		});
		expect(await askAgain(rejected)).toMatchObject(refusal);
		expect((await askAgain(keyed(unanswered))).status).toBe('approval_pending');
	},
);

test('asking again with the key of an approval that expired unused says so', async () => {
	const { body } = await world.agent.post('/v1/approvals', approved);
	expect(body).toMatchObject({ status: 'expired', result: { approval_id: approved.approval_id } });
});
