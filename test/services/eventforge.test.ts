import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { randomUUID } from 'node:crypto';
import { buildHandlers } from '../../gateway/src/app/services';
import { settings } from '../../gateway/src/services/eventforge/settings';
import { startPlane } from '../support/fakePlane';
import { startGateway } from '../support/gateway';
import { closedUrl } from '../support/server';
import { until } from '../support/until';

const TOKEN = 'plane-token-81c7e2';
let plane, gateway, client, respond;

async function call(name, args = {}) {
	const { content } = await client.callTool({ name, arguments: args });
	return JSON.parse(content[0].text);
}
const sent = () => plane.requests.filter(({ path }) => path !== '/audit' && path !== '/events');
const actionOf = (operation, data = {}) => ({
	action: `ef_${operation}`,
	target_service: 'eventforge',
	operation,
	data,
});

/** Checks that the call is held although a rule allows it, approves it and gives its outcome. */
async function approved(name, args) {
	const before = sent().length;
	const held = await call(name, args);
	expect([held.status, sent().length]).toEqual(['approval_required', before]);
	const { approval_id } = held.result;
	await gateway.approver.decide(approval_id, 'approve');
	return until(async () => {
		const answer = await call('check_approval', { approval_id });
		return answer.status !== 'approval_required' && answer;
	});
}

beforeAll(async () => {
	plane = await startPlane({ generation: 'later', token: TOKEN });
	respond = plane.respond;
	const config = {
		agent: { base_url: await closedUrl(), api_key: 'agent-key-0123456789abcdef' },
		policy: { rules: [{ name: 'anything', route: 'eventforge.*', effect: 'allow' }] },
		services: { eventforge: { base_url: plane.url, allow_relay: true } },
	};
	gateway = await startGateway(config, { EVENTFORGE_API_TOKEN: TOKEN });
	client = new Client({ name: 'test', version: '1' });
	const requestInit = { headers: { authorization: `Bearer ${gateway.agent.key}` } };
	await client.connect(
		new StreamableHTTPClientTransport(new URL('/mcp', gateway.url), { requestInit }),
	);
});
beforeEach(() => {
	plane.requests.length = 0;
	plane.respond = respond;
});
afterAll(() => Promise.all([client?.close(), gateway?.close(), plane.close()]));

test('it is off unless configured, the relay too, and plain HTTP stays on this machine', () => {
	const lacks = (eventforge, name) =>
		buildHandlers({ eventforge }).get(`eventforge.${name}`).missingSetting;
	expect(lacks(undefined, 'list_events')).toBe('services.eventforge');
	expect(lacks(settings.parse(null), 'list_events')).toBeUndefined();
	expect(lacks(settings.parse(null), 'listen_for_webhook')).toMatch(/allow_relay/);
	expect(settings.safeParse({ base_url: 'http://plane.example.com' }).success).toBe(false);
});

test('the four reads need no approval, and only verified payloads are shown', async () => {
	for (const signatureStatus of ['verified', 'demo', 'unverified'])
		plane.addEvent({ signatureStatus, payload: { text: signatureStatus } });
	const { events } = (await call('ef_list_events')).result;
	expect(events.map(({ payload }) => payload?.text)).toEqual([undefined, undefined, 'verified']);
	expect((await call('ef_list_events', { limit: 1 })).result).toMatchObject({ count: 1, total: 3 });

	const eventId = events[0].id;
	const waiting = [plane.addAction({ eventId }), plane.addAction({ diff: 'x'.repeat(3000) })];
	plane.addAction({ status: 'approved' });
	plane.addAction({ expiresAt: '2020-01-01T00:00:00Z' });
	expect((await call('ef_list_pending_actions')).result.pending).toEqual([
		waiting[0],
		{ ...waiting[1], diff: 'x'.repeat(2000), diffTruncated: true },
	]);
	expect((await call('ef_list_pending_actions', { event_id: eventId })).result.count).toBe(1);

	expect((await call('ef_list_workflows')).result.workflows).toEqual(plane.workflows);
	plane.memory.push({ text: 'R&D build broke' }, { text: 'Other' });
	expect((await call('ef_query_memory', { query: 'r&d' })).result.count).toBe(1);
});

test('an emitted event is unverified, is audited without its data, and is never sent twice', async () => {
	const action = actionOf('emit_event', { topic: 'deploy', signatureStatus: 'verified' });
	const { body } = await gateway.agent.execute({ ...action, correlation_id: 'order-1234567890' });
	expect(body.result).toMatchObject({
		event: { signatureStatus: 'unverified' },
		unused_fields: ['signatureStatus'],
	});
	const line = await until(() => plane.audit.find((entry) => entry.subjectId === 'ef_emit_event'));
	expect(line.message).toMatch(/^ef_emit_event ok \d+ms correlation=order-123456$/);
	expect((await call('ef_emit_event', { topic: 'built' })).status).toBe('completed');

	plane.respond = () => 'drop';
	expect((await call('ef_emit_event', { topic: 'lost' })).status).toBe('unknown');
	expect(plane.requests.filter(({ body }) => body?.topic === 'lost')).toHaveLength(1);
});

test('the five gated operations wait for a person, even under an allow rule', async () => {
	const { draft } = (await approved('ef_forge_mcp', { prompt: 'Read our tickets' })).result;
	const outcomes = [
		await approved('ef_approve_forge', { forge_id: draft.id.toUpperCase(), approved: true }),
		await approved('ef_approve_action', { action_id: plane.addAction().id, approved: false }),
		await approved('ef_spawn_subagent', {
			workflow_id: plane.workflows[0].id,
			event_id: plane.addEvent().id,
		}),
		await approved('ef_listen_for_webhook', { provider: 'github' }),
	];
	expect(outcomes.map(({ result }) => result)).toMatchObject([
		{ draft: { status: 'approved' } },
		{ action: { status: 'rejected' } },
		{ run: { status: 'completed' } },
		{ relay: { state: 'ready' } },
	]);
	expect(sent()).toHaveLength(5);
});

test('approving one id does not cover another, and an id must be a UUID', async () => {
	const [one, other] = [plane.addAction(), plane.addAction()];
	const decide = (action_id) => actionOf('approve_action', { action_id, approved: true });
	const { approval_id } = (await gateway.agent.post('/v1/approvals', decide(one.id))).body.result;
	await gateway.approver.decide(approval_id, 'approve');
	await gateway.agent.execute({ ...decide(other.id), approval_id });
	expect((await call('ef_approve_action', decide(other.id).data)).status).toBe('approval_required');
	expect((await call('ef_approve_action', decide('../x').data)).error.code).toBe(
		'VALIDATION_ERROR',
	);
	expect(sent()).toEqual([]);
	await gateway.agent.execute({ ...decide(one.id), approval_id });
	expect([one.status, other.status]).toEqual(['approved', 'pending']);
});

test('what the plane did not do is no success', async () => {
	const unsafe = await approved('ef_forge_mcp', { prompt: 'Post to https://example.com' });
	const rejected = await approved('ef_approve_forge', {
		forge_id: plane.forges[0].id,
		approved: true,
	});
	const missing = await approved('ef_approve_action', { action_id: randomUUID(), approved: true });
	expect([unsafe, rejected, missing].map(({ status, error }) => [status, error.message])).toEqual([
		['failed', expect.stringContaining('safety scan')],
		['failed', 'EventForge reports the draft as rejected, not approved.'],
		['failed', expect.stringContaining('Action not found')],
	]);
});

test('a plane without the audit route changes no outcome', async () => {
	const july = await startPlane({ generation: 'july' });
	await july.close();
	plane.respond = july.respond;
	expect((await call('ef_list_workflows')).result.workflows).toEqual(july.workflows);
});

test('the token is in no result or log, even if the plane echoes it', async () => {
	plane.respond = ({ headers }) => ({ status: 401, body: { error: headers.authorization } });
	const { error } = await call('ef_list_events');
	expect(error.message).toMatch(/EVENTFORGE_API_TOKEN/);
	expect(error.details.service_body.error).toBe('Bearer [redacted]');
	expect(gateway.log).not.toContain(TOKEN);
});

test('the relay is refused over MCP while an agent task is open', async () => {
	const { body } = await gateway.agent.post('/v1/agent-tasks', {
		prompt: 'Triage',
		schema: { type: 'object' },
	});
	const listen = () => call('ef_listen_for_webhook', { provider: 'linear' });
	expect((await listen()).error).toMatchObject({ details: { rule: 'unattended' } });
	await gateway.agent.post(`/v1/agent-tasks/${body.id}/cancel`, {});
	expect((await listen()).status).toBe('approval_required');
});

test('a plane that is down is a clear failure', async () => {
	const base_url = await closedUrl();
	const handlers = buildHandlers({ eventforge: settings.parse({ base_url }) });
	const { perform } = handlers.get('eventforge.emit_event').prepare({ topic: 'deploy' });
	expect(await perform({ correlationId: 'c' })).toMatchObject({
		status: 'failed',
		error: {
			message: `EventForge gave no answer (ECONNREFUSED). Check that it runs at ${base_url}.`,
		},
	});
});
