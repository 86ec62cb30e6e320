import { simpleNode } from '../../scripts/lib/engine/nodeTypes';
import { createTask, refund, sendEmail } from '../support/actions';
import { startGateway } from '../support/gateway';
import { outputOf, runInEngine, verdictOf } from '../support/node';
import { startServer } from '../support/server';

let billing, gateway, credential;
beforeAll(async () => {
	billing = await startServer();
	const apis = { billing: { base_url: billing.url } };
	gateway = await startGateway({ services: { custom_api: { apis } } });
	credential = { baseUrl: gateway.url, apiKey: gateway.agent.key };
});
beforeEach(() => billing.requests.splice(0));
afterAll(() => Promise.all([gateway.close(), billing.close()]));

const hermes = (name, operation, more) => ({ name, parameters: { operation, ...more } });
const run = (nodes, items, more) => runInEngine({ nodes, items, credential, ...more });
const link = (node, type = 'main') => ({ [type]: [[{ node, type, index: 0 }]] });

test('execute, request, decide and execute approved chain with no mapping, and run once', async () => {
	const steps = [
		hermes('Execute', 'executeAction', { onApprovalRequired: 'returnStatus' }),
		hermes('Ask', 'createApprovalRequest'),
	];
	const pending = outputOf(await run(steps, [refund('A-1')]), 'Ask');
	const submit = async () => {
		const node = hermes('Hermes', 'executeApprovedAction', {
			fallbacks: { approvalStatus: 'approved' },
		});
		return outputOf(await run([node], pending)).map(verdictOf);
	};

	expect(await submit()).toEqual(['APPROVAL_REQUIRED']);
	await gateway.approver.decide(pending[0].result.approval_id, 'approve');
	expect([await submit(), await submit()]).toEqual([['completed'], ['completed']]);
	expect(billing.requests).toMatchObject([{ path: '/refunds', body: { order: 'A-1' } }]);
});

test.each(['executeAction', 'executeApprovedAction'])(
	'an agent that writes "approved" itself gets nothing run by %s',
	async (operation) => {
		const claim = refund('B-1', { approval_status: 'approved', requires_approval: false });
		const results = outputOf(
			await run([hermes('Hermes', operation, { onApprovalRequired: 'returnStatus' })], [claim]),
		);
		expect(results).toMatchObject([{ status: 'approval_required' }]);
		expect(billing.requests).toEqual([]);
	},
);

test('a dry run changes nothing', async () => {
	const count = async () => (await gateway.agent.get('/v1/executions')).body.data.length;
	const before = await count();
	const tried = await run([hermes('Hermes', 'dryRunAction')], [createTask(), refund('C-1')]);
	expect(outputOf(tried).map(verdictOf)).toEqual(['dry_run', 'dry_run']);
	expect(await count()).toBe(before);
	expect(billing.requests).toEqual([]);
});

test('each pass of a loop gets its own key', async () => {
	let passes = 0;
	const again = simpleNode(async () => [++passes < 3 ? [{ json: createTask() }] : []]);
	const looped = await run(
		[{ parameters: { approvalOptions: { onRepeat: 'run' } } }, { name: 'Again', type: 'again' }],
		[createTask()],
		{
			nodeTypes: { again },
			connections: { Input: link('Hermes'), Hermes: link('Again'), Again: link('Hermes') },
		},
	);
	expect(new Set(outputOf(looped).map(({ result }) => result.id)).size).toBe(3);
});

test('as a tool it reads only its parameters, says why it refused, and repeats nothing', async () => {
	const calls = [sendEmail(), createTask('Once'), createTask('Once', { idempotency_key: 'new' })];
	const replies = [];
	// The engine builds the tool as it does for an AI Agent node; the real one is in test/e2e.
	const agent = simpleNode(
		async function () {
			const [tool] = await this.getInputConnectionData('ai_tool', 0);
			for (const call of calls) replies.push(await tool.invoke({ action: JSON.stringify(call) }));
			return [[]];
		},
		['main', 'ai_tool'],
	);
	const parameters = {
		inputSource: 'manualJson',
		manualJson: "={{ $fromAI('action') }}",
		advancedOptions: { blockedActions: 'send_email' },
	};
	const nodes = [
		{ name: 'Agent', type: 'agent' },
		{ type: 'n8n-nodes-hermes.hermesTool', parameters },
	];
	await run(nodes, [createTask('Upstream')], {
		nodeTypes: { agent },
		connections: { Input: link('Agent'), Hermes: link('Agent', 'ai_tool') },
	});

	const [[refusal], [first], [second]] = replies.map((reply) => JSON.parse(reply));
	expect(refusal.error).toMatchObject({ code: 'BLOCKED_ACTION' });
	expect(first.result).toMatchObject({ title: 'Once' });
	expect(second.result.id).toBe(first.result.id);
});
