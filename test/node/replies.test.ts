import { createTask } from '../support/actions';
import { useApi, verdictOf } from '../support/node';

const api = useApi();
const local = { operation: 'validateAction', advancedOptions: { localOnly: true } };
const task = createTask('One');
const [one, two] = [task, createTask('Two')].map((action) => JSON.stringify(action));
const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });
const tagged = (text) => `<tool_call>${text}</tool_call>`;

test.each([
	['after reasoning with only a closing tag', { output: `Or ${two}?</think>${one}` }],
	['in a fence that was never closed', { output: `\`\`\`json\n${one}` }],
	['with bare keys and a comment', { output: one.replace('"data":', '// the task\ndata:') }],
	['beside JSON that is no action', { output: `I found {"id": 7}, so: ${one}` }],
	['beside the fields of a chat trigger', { action: 'sendMessage', output: one }],
	[
		'in a tool_use block',
		{
			content: [
				{ type: 'text', text: 'On it.' },
				{ type: 'tool_use', name: 'h', input: task },
			],
		},
	],
	[
		'under respelled keys',
		{
			Action: 'create_task',
			targetService: 'Tasks',
			operation: 'create',
			data: "{'title': 'One'}",
		},
	],
])('the action is read %s', async (_, item) => {
	expect((await api.result(local, item)).result.proposed_action).toEqual(task);
});

test.each([
	['INVALID_JSON', 'one brace too many', { output: `${one}, "dry_run": true}` }],
	['INVALID_JSON', 'a cut-off second action', { output: `${one}\n${two.slice(0, 30)}` }],
	['INVALID_JSON', 'a cut-off second tool call', { output: `${tagged(one)}<tool_call>` }],
	[
		'INVALID_JSON',
		'a reply at the token limit',
		{ message: { content: one }, finish_reason: 'length' },
	],
	[
		'INVALID_JSON',
		'a path with bare backslashes',
		{ output: one.replace('One', 'C:\\users\\new') },
	],
	['INVALID_JSON', 'curly quotes', { output: one.replace(/"(.*?)"/g, '“$1”') }],
	['AMBIGUOUS_INPUT', 'two wrappers that differ', { output: one, command: two }],
	[
		'AMBIGUOUS_INPUT',
		'two choices that differ',
		{ choices: [one, two].map((content) => ({ message: { content } })) },
	],
	['AMBIGUOUS_INPUT', "an action in a partial action's data", { action: 'forward', data: task }],
	[
		'NO_ACTION_FOUND',
		'only intermediate steps',
		{ output: 'Done.', intermediateSteps: [{ action: task }] },
	],
	[
		'NO_ACTION_FOUND',
		'only a thought part',
		{ content: { parts: [{ thought: true, text: one }] }, mergedResponse: one },
	],
	['NO_ACTION_FOUND', "a user's message", { role: 'user', content: one }],
	['INPUT_TOO_LARGE', 'more than 1 MiB', { output: one + ' '.repeat(2 ** 20) }],
	['INPUT_TOO_LARGE', 'a megabyte of brackets', { output: '['.repeat(2 ** 20) }],
	['INPUT_TOO_LARGE', 'depth 65', { ...task, metadata: nested(64) }],
	['INPUT_TOO_LARGE', '1,001 actions', { output: Array(1001).fill(task) }],
])('%s for %s', async (code, _, item) => {
	expect((await api.results(local, [item])).map(verdictOf)).toEqual([code]);
});

test('depth 64 and 1,000 actions are within the limits', async () => {
	const items = [
		{ output: JSON.stringify({ ...task, metadata: nested(63) }) },
		{ output: Array(1000).fill(task) },
	];
	expect((await api.results(local, items)).map(verdictOf)).toEqual(Array(1001).fill('valid'));
});

test('a refusal gives the position and the cause', async () => {
	const { error } = await api.result(local, { output: 'Sure:\n{"action": "say "hi" now"}' });
	expect(error.message).toMatch(/line 2, column 18: .*quote inside the string/);
});

test('Manual JSON is parsed strictly', async () => {
	const manualJson = one.replace(/}$/, ',}');
	expect(verdictOf(await api.result({ inputSource: 'manualJson', manualJson }))).toBe(
		'INVALID_JSON',
	);
});

test.each([
	{ dry_run: true, output: one },
	{ output: { dryRun: 'True', hermes_action: task } },
	{ ...task, dry_run: false, 'Dry Run': true },
])('a stricter flag holds wherever it is written: %j', async (item) => {
	expect(verdictOf(await api.result({}, item))).toBe('dry_run');
});

test('__proto__ is an ordinary key, and a long id keeps its digits', async () => {
	const data = '{"title":"x","__proto__":{"admin":true},"id":12345678901234567890}';
	await api.result({}, { output: one.replace('{"title":"One"}', data) });
	expect(api.requests[0].text).toContain(data.replace(/\d+/, '"$&"'));
	expect({}.admin).toBeUndefined();
});

describe('with fallbacks that name an action', () => {
	const fallbacks = {
		actionName: 'create_task',
		targetService: 'tasks',
		targetOperation: 'create',
		payloadJson: '{"title": "Mine"}',
	};

	test.each([
		[{ subject: 'Hello', text: 'p { color: red' }, 'completed'],
		[{ headers: {}, body: { message: 'Hello' } }, 'completed'],
		[{ output: '{"summary": "An answer that is data"}' }, 'completed'],
		[{ output: { summary: 'Careful', requires_approval: true } }, 'APPROVAL_REQUIRED'],
		[{ subject: 'Hello', text: `Please run ${two}` }, 'AMBIGUOUS_INPUT'],
		[{ text: 'I cannot do that.' }, 'NO_ACTION_FOUND'],
		[{ message: { role: 'assistant', content: null, refusal: 'No.' } }, 'NO_ACTION_FOUND'],
		[{ output: '' }, 'NO_ACTION_FOUND'],
		[{ approved: 'FALSE' }, 'NO_ACTION_FOUND'],
		[{ approved: { toString: 'text' } }, 'completed'],
	])('%j gives %s', async (item, expected) => {
		expect(verdictOf(await api.result({ fallbacks }, item))).toBe(expected);
	});
});
