import { until } from '../../support/until';
import { keyed, useGateway, verdict, write } from '../support/fixture';

const world = useGateway();
const outcomeOf = (id) =>
	until(async () => (await world.agent.get(`/v1/approvals/${id}`)).body.outcome);

test('two approvers racing give one decision and one run', async () => {
	const rival = await world.gateway.client('rival', 'approver');
	const id = await world.ask({ ...write(), on_approval: 'execute' });

	const replies = await Promise.all(
		[world.approver, rival].map((person) => person.decide(id, 'approve')),
	);

	expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
	expect(await outcomeOf(id)).toMatchObject({ status: 'completed' });
	expect(world.api.requests).toHaveLength(1);
});

test('what was approved while the gateway was down runs when it starts', async () => {
	const id = await world.ask({ ...write(), on_approval: 'execute' });
	await world.gateway.stop();
	await world.gateway.cli('approvals', 'approve', id);
	await world.gateway.start();

	expect(await outcomeOf(id)).toMatchObject({ status: 'completed' });
	expect(world.api.requests).toHaveLength(1);
});

test('an approved action that cannot run ends as failed', async () => {
	const id = await world.ask({ ...write({ api: 'nowhere' }), on_approval: 'execute' });
	await world.approver.decide(id, 'approve');
	expect(await outcomeOf(id)).toMatchObject({
		status: 'failed',
		error: { code: 'SERVICE_NOT_CONFIGURED' },
	});
});

test('a key that has run is not asked about, or run, again', async () => {
	const action = keyed(write());
	await world.agent.execute(await world.approved({ ...action, idempotency_key: '' }), {
		'idempotency-key': action.idempotency_key,
	});

	const reply = await world.agent.post('/v1/approvals', { ...action, on_approval: 'execute' });

	expect(reply.body.status).toBe('completed');
	expect(world.api.requests).toHaveLength(1);
});

test('a decision that was only to be reported cannot be spent', async () => {
	const action = write();
	const approved = await world.approved({ ...action, on_approval: 'report' });

	for (const request of [action, approved]) {
		expect(verdict(await world.agent.execute(request))).toEqual([
			403,
			'approval_required',
			'APPROVAL_REQUIRED',
		]);
	}
});

test('a callback is called when the last of its approvals has an outcome', async () => {
	const followUp = { on_approval: 'report', callback_url: `${world.api.url}/resume` };
	const [first, second] = [
		await world.ask({ ...write(), ...followUp }),
		await world.ask({ ...write(), ...followUp }),
	];
	let wasLastDecided;
	world.api.respond = async () => {
		wasLastDecided ??= (await world.agent.get(`/v1/approvals/${second}`)).body.status;
		return { body: {} };
	};
	await world.approver.decide(first, 'approve');
	await world.gateway.cli('approvals', 'reject', second);

	expect(await until(() => wasLastDecided)).toBe('rejected');
});

test.each([
	[{ on_approval: 'execute', callback_url: 'https://elsewhere.invalid/x' }, 'CALLBACK_NOT_ALLOWED'],
	[{ on_approval: 'maybe' }, 'VALIDATION_ERROR'],
])('%j is refused', async (followUp, code) => {
	expect(
		(await world.agent.post('/v1/approvals', { ...write(), ...followUp })).body.error.code,
	).toBe(code);
});
