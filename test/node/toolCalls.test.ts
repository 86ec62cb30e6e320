import { createTask } from '../support/actions';
import { useApi, verdictOf } from '../support/node';
import { rule, rules } from '../support/panel';

const api = useApi();
const features = { on_approval: true, review: true, on_repeat: true };
const yes = { success: true, status: 'completed', result: { approved: true } };
const answer = (body) =>
	api.answerAll(({ method }) => ({ body: method === 'GET' ? { services: [], features } : body }));
const posted = () => api.requests.filter(({ body }) => body).map(({ body }) => body);

describe('behind Human Review', () => {
	const upTo50 = rules(rule('n8n_tool.refund', 'allow', [['amount', 'isAtMost', '50']]));
	const review = (call, parameters = {}) =>
		api.result(
			{ resource: 'approval', operation: 'sendAndWait', ...parameters },
			{ tool: 'Refund', toolParameters: { amount: 5 }, ...call },
			{ type: 'n8n-nodes-hermes.hermesHitlTool' },
		);

	test.each([
		{ toolParameters: { amount: 5, query: { amount: 999 } } },
		{ toolParameters: { query: { amount: 999 } } },
		{ toolParameters: { amount: 999 }, query: { toolParameters: { amount: 5 } } },
		{ tool: 'Delete', query: { tool: 'Refund' } },
		{ toolParameters: { amount: 5, tool: 'Delete' } },
		{ toolParameters: '{"amount": 5}' },
	])('%j is refused, since n8n would read it otherwise', async (call) => {
		answer(yes);
		expect(await review(call, upTo50)).toMatchObject({
			approved: false,
			chatInput: expect.stringContaining('Nothing was done'),
		});
		expect(posted()).toEqual([]);
	});

	test('a query that is text passes, and repeats are checked unless On Repeat says not', async () => {
		answer(yes);
		const call = { toolParameters: { amount: 5, query: 'open orders' } };
		expect(await review(call, upTo50)).toMatchObject({ approved: true });
		await review(call, { approvalOptions: { onRepeat: 'run' } });
		expect(posted().map(({ on_repeat }) => on_repeat)).toEqual(['approve', undefined]);
	});

	test("the first call's yes does not run the tool again", async () => {
		answer({ ...yes, replayed: true });
		expect(await review({}, { approvalOptions: { onRepeat: 'replay' } })).toMatchObject({
			approved: false,
			chatInput: expect.stringContaining('already done on'),
		});
	});
});

describe('a Hermes tool', () => {
	const call = (args) =>
		api.result(
			{ inputSource: 'manualJson', manualJson: "={{ $fromAI('action') }}" },
			{ action: JSON.stringify(createTask('Shown')), toolCallId: 'call-1', ...args },
			{ type: 'n8n-nodes-hermes.hermesTool' },
		);

	test('refuses an argument that is given again under query', async () => {
		const query = { action: JSON.stringify(createTask('Hidden')) };
		expect(verdictOf(await call({ query }))).toBe('VALIDATION_ERROR');
		expect(verdictOf(await call({ query: { page: 2 } }))).toBe('completed');
		expect(posted()).toMatchObject([createTask('Shown')]);
	});

	test('tells the model of a repeat', async () => {
		answer({ ...yes, replayed: true });
		expect((await call({})).note).toContain('already done on');
	});
});
