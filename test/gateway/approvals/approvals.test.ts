import { keyed, read, useGateway, verdict, write } from '../support/fixture';

const world = useGateway();
const REQUIRED = [403, 'approval_required', 'APPROVAL_REQUIRED'];
const REJECTED = [403, 'rejected', 'APPROVAL_REJECTED'];

describe.each(['execute', 'execute-approved'])('%s without an approval', (route) => {
	test.each([
		['catalog: custom_api.request', write({}, { requires_approval: false, safety_level: 'low' })],
		['requires_approval', read({}, { requires_approval: true })],
		['safety_level: high', read({}, { safety_level: 'High' })],
		['safety_level: critical', read({}, { safety_level: 'critical' })],
	])('is refused by %s, though it says approved', async (rule, action) => {
		const reply = await world.agent.post(`/v1/actions/${route}`, {
			...action,
			approval_status: 'approved',
		});
		expect(verdict(reply)).toEqual(REQUIRED);
		expect(reply.body.error.details.rule).toBe(rule);
		expect(world.api.requests).toEqual([]);
	});
});

test('a request runs nothing, and is pending whatever it says', async () => {
	const reply = await world.agent.post('/v1/approvals', write({}, { approval_status: 'approved' }));
	expect(verdict(reply)).toEqual([201, 'approval_pending', undefined]);
	const { approval_id, review_url, expires_at } = reply.body.result;
	const { body } = await world.agent.get(`/v1/approvals/${approval_id}`);
	expect(body).toMatchObject({ status: 'pending', requester: 'bot', review_url, expires_at });
	expect(Date.parse(expires_at) - Date.parse(body.created_at)).toBe(24 * 3600_000);
	expect((await fetch(review_url)).status).toBe(401);
	expect(world.api.requests).toEqual([]);
});

test('an approval is spent once, and its id then returns that result', async () => {
	const action = write();
	const approved = await world.approved(action);
	const first = await world.agent.execute(approved);
	expect(first.body.status).toBe('completed');
	expect((await world.agent.execute(keyed(approved))).body).toEqual(first.body);
	expect(verdict(await world.agent.execute(action))).toEqual(REQUIRED);
	expect((await world.agent.get(`/v1/approvals/${approved.approval_id}`)).body.outcome).toEqual(
		first.body,
	);
	expect(world.api.requests).toHaveLength(1);
});

test('an approval covers one fingerprint and one requester', async () => {
	const other = await world.gateway.client('other', 'agent');
	const action = write();
	const approved = await world.approved(action);
	const changed = { ...approved, data: { ...action.data, body: { amount: 9999 } } };
	expect(verdict(await world.agent.execute(changed))).toEqual(REQUIRED);
	expect(verdict(await world.agent.execute({ ...action, approval_id: 'apr_made_up' }))).toEqual(
		REQUIRED,
	);
	expect(verdict(await other.execute(approved))).toEqual(REQUIRED);
	expect(verdict(await other.execute(action))).toEqual(REQUIRED);
	expect(world.api.requests).toEqual([]);
	expect((await world.agent.execute(action)).body.status).toBe('completed');
});

test.each(['the request', 'the request and its id', 'the edited action'])(
	"the approver's edit runs when the agent sends %s",
	async (sent) => {
		const action = write();
		const approved = await world.approved(action, {
			data: { ...action.data, body: { amount: 5 } },
		});
		const record = (await world.agent.get(`/v1/approvals/${approved.approval_id}`)).body;
		expect(record.original_data).toEqual(action.data);
		await world.agent.execute(
			{ 'the request': action, 'the edited action': record.action }[sent] ?? approved,
		);
		expect(world.api.requests.map(({ body }) => body)).toEqual([{ amount: 5 }]);
	},
);

test.each([
	[{ data: { api: 'billing' } }, 'VALIDATION_ERROR'],
	[{ data: write({ path: '/../admin' }).data }, 'INVALID_ENDPOINT'],
	[{ dta: {} }, 'VALIDATION_ERROR'],
	[{ decision: 'maybe' }, 'VALIDATION_ERROR'],
])('faulty decision %# leaves the approval pending', async (more, code) => {
	const id = await world.ask(write());
	expect(verdict(await world.approver.decide(id, 'approve', more))).toEqual([422, 'failed', code]);
	expect((await world.agent.get(`/v1/approvals/${id}`)).body.status).toBe('pending');
});

test('a pending or rejected approval holds back the action without its flag', async () => {
	const action = read();
	const id = await world.ask({ ...action, requires_approval: true });
	const held = await world.agent.execute(action);
	expect([...verdict(held), held.body.result.approval_id]).toEqual([...REQUIRED, id]);
	await world.approver.decide(id, 'reject', { comment: 'Not today' });
	await world.ask(action);
	for (const again of [action, { ...action, approval_id: id, approval_status: 'approved' }]) {
		const reply = await world.agent.execute(again);
		expect(verdict(reply)).toEqual(REJECTED);
		expect(reply.body.error.message).toContain('manager: Not today');
	}
	expect(verdict(await world.approver.decide(id, 'approve'))).toEqual([
		409,
		'failed',
		'ALREADY_DECIDED',
	]);
	expect(world.api.requests).toEqual([]);
});

test('an action that says rejected does not run, even with an approval', async () => {
	const action = await world.approved(write());
	expect(verdict(await world.agent.execute({ ...action, approval_status: 'rejected' }))).toEqual(
		REJECTED,
	);
	expect(world.api.requests).toEqual([]);
});

test('asking twice with one key gives one approval; another action gets 422', async () => {
	const action = keyed(write());
	const id = await world.ask(action);
	const again = await world.agent.post('/v1/approvals', action);
	expect([again.body.result.approval_id, again.headers.get('idempotent-replayed')]).toEqual([
		id,
		'true',
	]);
	const other = await world.agent.post('/v1/approvals', { ...action, data: write().data });
	expect(verdict(other)).toEqual([422, 'failed', 'IDEMPOTENCY_KEY_REUSED']);
});

test('a dry run cannot be put up for approval', async () => {
	const reply = await world.agent.post('/v1/approvals', write({}, { dry_run: true }));
	expect(verdict(reply)).toEqual([422, 'failed', 'VALIDATION_ERROR']);
});

test('an approved action is checked again, and a refusal does not spend the approval', async () => {
	const action = await world.approved(write({ api: 'removed' }));
	expect(verdict(await world.agent.execute(action))).toEqual([
		422,
		'failed',
		'SERVICE_NOT_CONFIGURED',
	]);
	const { body } = await world.agent.get(`/v1/approvals/${action.approval_id}`);
	expect(body).toMatchObject({ status: 'approved', execution_id: null });
});
