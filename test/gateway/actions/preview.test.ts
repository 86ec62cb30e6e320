import { read, task, TOKEN, useGateway, verdict, write } from '../support/fixture';

const world = useGateway();
const email = {
	action: 'send_email',
	target_service: 'gmail',
	operation: 'send',
	data: { to: 'a@example.com' },
};
const validate = (action) => world.agent.post('/v1/actions/validate', action);
const dryRun = (action) => world.agent.post('/v1/actions/dry-run', action);

afterEach(async () => {
	expect(world.api.requests).toEqual([]);
	expect((await world.agent.get('/v1/executions')).body.data).toEqual([]);
});

test.each([
	['valid', undefined, task()],
	['approval_required', 'APPROVAL_REQUIRED', write()],
	['rejected', 'APPROVAL_REJECTED', read({}, { approval_status: 'rejected' })],
	['invalid', 'VALIDATION_ERROR', task({})],
	['invalid', 'MISSING_REQUIRED_FIELD', { action: 'create_task' }],
	['invalid', 'UNSUPPORTED_SERVICE', task({}, { target_service: 'fax' })],
	['invalid', 'UNSUPPORTED_OPERATION', task({}, { operation: 'shred' })],
	['invalid', 'SERVICE_NOT_CONFIGURED', { ...email, operation: 'create_draft' }],
])('validate answers 200 with %s and %s', async (status, code, action) => {
	const reply = await validate(action);
	expect(verdict(reply)).toEqual([200, status, code]);
	expect(reply.body.result.valid).toBe(status === 'valid');
});

test('a dry run shows the decision and the request, without its secret', async () => {
	const { body } = await dryRun(write({ path: '/refunds', query: { notify: true } }));
	expect(body).toMatchObject({ success: true, status: 'dry_run', approval_required: true });
	expect(body.result).toEqual({
		decision: 'approve',
		rule: 'catalog: custom_api.request',
		unused_fields: [],
		configured: true,
		would_send: {
			method: 'POST',
			url: `${world.api.url}/v2/refunds?notify=true`,
			body: { amount: 10 },
		},
	});
	expect(JSON.stringify(body)).not.toContain(TOKEN);
});

test("a dry run of a service that is not set up says so, and shows the approver's edit", async () => {
	const data = { to: 'b@example.com' };
	const { body } = await dryRun(await world.approved(email, { data }));
	expect(body.result).toMatchObject({
		configured: false,
		would_send: { route: 'gmail.send', data },
	});
});

test('a dry run of a rejected action is refused', async () => {
	const action = write();
	await world.approver.decide(await world.ask(action), 'reject');
	expect(verdict(await dryRun(action))).toEqual([403, 'rejected', 'APPROVAL_REJECTED']);
});

test.each(['execute', 'execute-approved'])('dry_run on %s spends no approval', async (route) => {
	const action = await world.approved(write());
	const { body } = await world.agent.post(`/v1/actions/${route}`, { ...action, dry_run: 'true' });
	expect(body).toMatchObject({
		status: 'dry_run',
		approval_required: false,
		result: { decision: 'allow' },
	});
	expect((await validate(action)).body.status).toBe('valid');
});

test('capabilities tell which services are set up', async () => {
	const { services, features } = (await world.agent.get('/v1/capabilities')).body;
	expect(services).toHaveLength(11);
	expect(services.filter(({ configured }) => configured)).toEqual([
		{ name: 'custom_api', configured: true, operations: ['request'] },
		{ name: 'reminders', configured: true, operations: ['cancel', 'create'] },
		{ name: 'reports', configured: true, operations: ['create'] },
		{ name: 'tasks', configured: true, operations: ['complete', 'create', 'list'] },
	]);
	expect(features).toMatchObject({ approvals: true, dry_run: true, idempotency: true });
});
