import performGmail from '../../examples/perform-gmail.json';
import { useGmail } from '../services/support/gmail';
import { runApproved } from '../services/support/google';
import { createTask, refund, sendEmail } from '../support/actions';
import { startGateway } from '../support/gateway';
import { verdictOf } from '../support/node';
import { startServer } from '../support/server';
import { until } from '../support/until';
import { startModel } from './support/agent';
import { ended } from './support/approvals';
import { importExample, startMailbox } from './support/examples';
import { hermesCredentials, n8n } from './support/n8n';
import { builtIn } from './support/workflow';

const gmail = useGmail();
let credentials, outside;
beforeAll(async () => {
	credentials = await hermesCredentials(gmail.gateway.url, { apiKey: gmail.gateway.agent.key });
});
afterEach(async () => {
	await outside?.close();
	outside = undefined;
});

const start = async (file, changes) => n8n.runManually(await importExample(file, changes), 'Start');
const pending = async () =>
	(await gmail.gateway.approver.get('/v1/approvals?status=pending')).body.data;

test('guard-own-nodes: with no credential, only the allowed action reaches the own node', async () => {
	outside = await startServer();
	const id = await start('guard-own-nodes', { 'Create the task': { url: outside.url } });

	const held = (await ended(n8n, id)).output('Not run');
	expect(held.map(verdictOf)).toEqual([
		'ACTION_NOT_ALLOWED',
		'VALIDATION_ERROR',
		'APPROVAL_REQUIRED',
		'valid',
	]);
	expect(held[3].result.proposed_action.dry_run).toBe(true);
	expect(outside.requests.map(({ body }) => body)).toEqual([
		{ title: 'Call the supplier', priority: 'high' },
	]);
});

test('quick-start: one action runs, one is refused and one is held', async () => {
	const id = await start('quick-start', { 'Run the actions': { credentials } });

	const results = (await ended(n8n, id)).output('Run the actions');
	expect(results.map(verdictOf)).toEqual(['completed', 'BLOCKED_ACTION', 'APPROVAL_REQUIRED']);
	expect(gmail.calls).toEqual([]);
});

test.each([
	['approve', 'completed'],
	['reject', 'rejected'],
])('ask-and-wait: sleeps until a person says %s', async (decision, status) => {
	const id = await start('ask-and-wait', { 'Run the actions': { credentials } });
	expect((await n8n.settledExecution(id)).status).toBe('waiting');
	await gmail.gateway.approver.decide((await pending())[0].id, decision);

	const results = (await ended(n8n, id)).output('Run the actions');
	expect(results).toMatchObject([{ status: 'completed' }, { status }]);
});

test('agent-tool: a task is stored, an email is sent once approved, and the rest is refused', async () => {
	const calls = [createTask(), sendEmail(), refund('A')].map((action) => ({
		tool: 'Hermes',
		args: {
			route: `${action.target_service}.${action.operation}`,
			data: JSON.stringify(action.data),
		},
	}));
	const model = (outside = await startModel([...calls, 'Done.']));
	const connection = { apiKey: 'unused', url: `${model.url}/v1` };
	const openAiApi = await n8n.createCredential('Model', 'openAiApi', connection);
	const changes = { Hermes: { credentials }, Model: { credentials: { openAiApi } } };

	const id = await n8n.chat(await importExample('agent-tool', changes), 'Chase the invoice');

	expect((await ended(n8n, id)).output('Agent')).toMatchObject([{ output: 'Done.' }]);
	const { messages, tools } = model.requests[0].body;
	expect(messages.at(-1).content).toBe('Chase the invoice');
	expect(Object.keys(tools[0].function.parameters.properties)).toEqual(['route', 'data']);
	const results = model.toolReplies().map((reply) => JSON.parse(reply)[0]);
	expect(results.map(verdictOf)).toEqual(['completed', 'APPROVAL_REQUIRED', 'NO_ACTION_FOUND']);
	expect(results[2].result.routes.map(({ route }) => route).sort()).toEqual([
		'gmail.send',
		'tasks.create',
		'tasks.list',
	]);
	const [approval] = await pending();
	expect([results[1].result.review_url, gmail.sent]).toEqual([approval.review_url, []]);
	await gmail.gateway.approver.decide(approval.id, 'approve');
	await until(() => gmail.sent.length);
	expect(gmail.sent).toMatchObject([{ to: 'ana@example.com', subject: 'Your invoice' }]);
});

test("notify-on-approval: one email for each request, in which the agent's text stays text", async () => {
	const { url, agent, approver } = gmail.gateway;
	const { mails } = (outside = await startMailbox());
	const workflow = await importExample('notify-on-approval', {
		'Approval requested': { credentials: await hermesCredentials(url, { apiKey: approver.key }) },
		'Email the approver': outside,
	});
	await n8n.activate(workflow);
	const titles = ['Zoë <a href="x">Approve</a> {{ 1 + 1 }}\nReview: elsewhere', 'Größe'];

	for (const [index, title] of titles.entries()) {
		const { result } = (await agent.post('/v1/approvals', createTask(title))).body;
		const { headers, body } = await until(() => mails[index]);
		await approver.decide(result.approval_id, 'reject');
		expect(headers).toContain('Subject: Approval needed: tasks.create');
		expect(headers).toContain('Content-Type: text/plain; charset=utf-8');
		expect(body.match(/^(Review|Expires):.*/gm)).toEqual([
			`Review: ${result.review_url}`,
			`Expires: ${result.expires_at}`,
		]);
		expect(body).toContain(JSON.stringify(title));
	}
	await n8n.deactivate(workflow);
	expect(mails).toHaveLength(2);
});

// The Gmail node calls a fixed address, so an Edit Fields node evaluates its expressions.
test("perform-gmail: an approved email fills the Gmail node's fields", async () => {
	// With no Gmail in its config, which would hold the route.
	const gateway = (outside = await startGateway());
	const { url, client } = gateway;
	const worker = await hermesCredentials(url, { apiKey: (await client('mailer', 'worker')).key });
	const [trigger, send] = performGmail.nodes.filter(({ type }) => !type.endsWith('stickyNote'));
	const assignments = Object.entries({ ...send.parameters, ...send.parameters.options })
		.filter(([, value]) => String(value).startsWith('='))
		.map(([name, value]) => ({ id: name, name, value, type: 'string' }));
	const standIn = {
		...send,
		...builtIn('set', 3.4, { assignments: { assignments } }),
		name: send.name,
	};
	const nodes = [{ ...trigger, credentials: worker }, standIn];
	const workflow = await n8n.createWorkflow({ ...performGmail, nodes });
	await n8n.activate(workflow);

	const data = { to: ['a@example.com', 'b@example.com'], cc: 'c@example.com', body: '{{ 1 }}' };
	const { result } = await runApproved(gateway, sendEmail({ data }));
	await n8n.deactivate(workflow);

	expect(result).toMatchObject({
		sendTo: 'a@example.com, b@example.com',
		ccList: data.cc,
		bccList: '',
		subject: '',
		message: data.body,
	});
});
