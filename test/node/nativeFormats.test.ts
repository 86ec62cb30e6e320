import { createTask } from '../support/actions';
import { NATIVE_CALLS, REASONING } from '../support/nativeCalls';
import { useApi, verdictOf } from '../support/node';

const api = useApi();
const local = { operation: 'validateAction', advancedOptions: { localOnly: true } };
const tasks = ['One', 'Two'].map((title) => createTask(title));
const [one, two] = tasks.map((action) => JSON.stringify(action));
const read = async (output) =>
	(await api.results(local, [{ output }])).map(
		(result) => result.result.proposed_action ?? verdictOf(result),
	);
const withRows = (rows) => one.replace('"One"', `"One", "rows": ${rows}`);

test.each(REASONING)('reasoning in %j is never a source', async (opens, closes) => {
	const draft = `Perhaps ${two}, or {"action": hm`;
	expect(await read(`${opens}${draft}${closes}${one}`)).toEqual([tasks[0]]);
	expect(await read(`${opens}${draft}${closes}For which day?`)).toEqual(['NO_ACTION_FOUND']);
	expect(await read(`Perhaps ${two}${closes}For which day?`)).toEqual(['NO_ACTION_FOUND']);
	expect(await read(`${opens}Perhaps ${two}`)).toEqual(['INVALID_JSON']);
});

describe.each(Object.entries(NATIVE_CALLS))('%s', (_, write) => {
	test('several calls are a list, and none runs if the last is cut off', async () => {
		const whole = write(tasks);
		expect(await read(`I will do both.\n${whole}`)).toEqual(tasks);
		const cut = whole.slice(0, whole.lastIndexOf('create_task') - 12);
		expect(await read(cut)).toEqual(['INVALID_JSON']);
	});

	test.each(['hermes_action', 'Manual_JSON'])('flags beside %s hold', async (name) => {
		const flags = { dry_run: true, safety_level: 'medium' };
		expect(await read(write([{ [name]: tasks[0], ...flags }]))).toEqual([
			{ ...tasks[0], ...flags },
		]);
	});
});

test.each([
	[
		"Gemma's call",
		'<|tool_call>call:hermes{action:<|"|>create_task<|"|>,data:{title:<|"|>One<|"|>},operation:<|"|>create<|"|>,target_service:<|"|>tasks<|"|>}<tool_call|>',
	],
	[
		'gpt-oss without markers',
		`analysisOr ${two}assistantcommentary to=functions.hermes json${one}`,
	],
	['ReAct as JSON', JSON.stringify({ action: 'hermes', action_input: one })],
	['ReAct as text', `Thought: perhaps ${two}\nAction: hermes\nAction Input: ${one}`],
	['a tag that is no reasoning', `<no_think><reason>Asked for</reason> ${one}`],
	['prose that starts with the word analysis', `Analysis done: ${one}`],
	['the answer after a fence of thinking', `\`\`\`thinking\n${two}\n\`\`\`\n${one}`],
	['the answer after a tag of two words', `<inner monologue>${two}</inner monologue>${one}`],
	['a link', `See my [reasoning](https://example.com): ${one}`],
	['an unset argument', NATIVE_CALLS.Qwen([{ ...tasks[0], idempotency_key: 'None' }])],
])('the action is read from %s', async (_, output) => {
	expect(await read(output)).toEqual([tasks[0]]);
});

test('a flag in a Python call holds', async () => {
	expect(await read(`hermes(dry_run=True, it=${one})`)).toEqual([{ ...tasks[0], dry_run: true }]);
});

test('calls with only a semicolon between them, and a tuple, are lists', async () => {
	const calls = tasks.map((parameters) => JSON.stringify({ name: 'hermes', parameters }));
	expect(await read(calls.join('; '))).toEqual(tasks);
	expect(await read(`(${one}, ${two})`)).toEqual(tasks);
});

test.each([
	['AMBIGUOUS_INPUT', 'two in prose', `Either ${one}; ${two}`],
	['AMBIGUOUS_INPUT', 'two around the words final answer', `${one}\nFinal answer: ${two}`],
	['AMBIGUOUS_INPUT', 'prose after a call', `[TOOL_CALLS]hermes[ARGS]${one} or else ${two}`],
	['NO_ACTION_FOUND', "ReAct's question", '{"action": "Final Answer", "action_input": "When?"}'],
	[
		'INVALID_JSON',
		'a cut-off argument that holds a marker',
		`<tool_call>h<arg_key>data</arg_key><arg_value>{"a": "assistantfinal${one.replaceAll('"', "'")}`,
	],
	['INVALID_JSON', 'half a marker', `[TOOL_CALLS]hermes[ARGS]${one}[TOOL_`],
	['INVALID_JSON', 'arguments that never end', NATIVE_CALLS.GLM([tasks[0]]).slice(0, -12)],
	[
		'INVALID_JSON',
		'an argument that swallows a flag',
		NATIVE_CALLS.Qwen([{ note: 'x', dry_run: true, ...tasks[0] }]).replace('</parameter>', ''),
	],
])('%s for %s', async (code, _, output) => {
	expect(await read(output)).toEqual([code]);
});

test.each([
	'[/* rows here */]',
	'{ /* the fields */ }',
	'[1, 2,\n// ... 57 more\n]',
	'[1, 2 // ...\n]',
	'[1, /* 40 more */ 42]',
	'[1,\n// more rows follow\n9]',
	'[1,\n// weitere Zeilen\n]',
	'[1, 2, // etc.\n]',
	'{"a": 1,\n// the rest as before\n}',
])('a comment that leaves a hole is refused: %j', async (rows) => {
	const { error } = await api.result(local, { output: withRows(rows) });
	expect(error).toMatchObject({
		code: 'INVALID_JSON',
		message: expect.stringMatching(/left something out/),
	});
});

test.each([
	['[1, // north\n2 // south\n]', [1, 2]],
	['[1, // north\n2, // south\n]', [1, 2]],
	['[\n// north\n1,\n// south\n2]', [1, 2]],
	['{"left": 5 // remaining balance\n}', { left: 5 }],
	['{"level": "low" // low, high, etc.\n}', { level: 'low' }],
	['[/* none */]', []],
	['["// ... 57 more"]', ['// ... 57 more']],
	['[(1, 2), (3,), (), (4)]', [[1, 2], [3], [], 4]],
])('%j is read whole', async (written, rows) => {
	expect((await read(withRows(written)))[0].data).toEqual({ title: 'One', rows });
});
