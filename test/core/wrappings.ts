import fc from 'fast-check';
import { foldText } from '../../core/rules/values';
import { NATIVE_CALLS, REASONING } from '../support/nativeCalls';

const TRAPS = [
	'```',
	'<think>',
	'</think>',
	'</tool_call>',
	'</parameter>',
	'<channel|>',
	'[TOOL_CALLS]',
	'<|tool_call_end|>',
	'assistantfinal',
	'/* ... */',
	'"',
	"'",
	'\\',
	'\n',
	'}',
	',]',
	'// ',
];
const DECOY = { action: 'send_email', target_service: 'gmail', operation: 'send', data: {} };
const text = fc
	.array(
		fc.oneof(
			fc.string({ unit: 'binary', maxLength: 4 }),
			fc.constantFrom(...TRAPS, JSON.stringify(DECOY)),
		),
		{ maxLength: 4 },
	)
	.map((parts) => parts.join(''));
const key = fc.oneof(text, fc.constantFrom('__proto__', 'constructor', 'action', 'output', 'data'));
const number = fc.oneof(fc.maxSafeInteger(), fc.double({ min: -1e9, max: 1e9, noNaN: true }));
const { object } = fc.letrec((tie) => ({
	value: fc.oneof(
		{ maxDepth: 3 },
		text,
		number,
		fc.constantFrom(true, false, null),
		tie('list'),
		tie('object'),
	),
	list: fc.array(tie('value'), { maxLength: 3 }),
	object: fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
}));
const name = fc.stringMatching(/^[a-z_]{1,10}$/);

function namesFieldTwice(value) {
	if (typeof value !== 'object' || value === null) return false;
	const names = Object.keys(value).map(foldText);
	return new Set(names).size < names.length || Object.values(value).some(namesFieldTwice);
}

export const anyAction = fc
	.record(
		{ action: name, target_service: name, operation: name, data: object, dry_run: fc.boolean() },
		{ requiredKeys: ['action', 'target_service', 'operation', 'data'] },
	)
	.map((action) => JSON.parse(JSON.stringify(action)))
	.filter(({ data }) => !namesFieldTwice(data));

function python(value) {
	if (typeof value === 'string') return `'${value.replace(/['\\]/g, '\\$&')}'`;
	if (Array.isArray(value)) return `[${value.map((entry) => `${python(entry)}, `).join('')}]`;
	if (value === null) return 'None';
	if (typeof value !== 'object') return { true: 'True', false: 'False' }[value] ?? String(value);
	return `{${Object.entries(value)
		.map((entry) => `${entry.map(python).join(': ')}, `)
		.join('')}}`;
}

/** Ways to write a value as text. */
export const anySpelling = fc.constantFrom(
	(value) => JSON.stringify(value),
	(value) => JSON.stringify(value, null, 2).replaceAll('\n', '\r\n'),
	(value) => JSON.stringify(JSON.stringify(value)),
	(value) => JSON.stringify({ output: { hermes_action: value } }),
	python,
);

const decoy = JSON.stringify(DECOY);
/** What a model writes before and after its JSON. */
export const anySurroundings = fc.constantFrom(
	['', ''],
	['\ufeff', '\n'],
	['```json\n', '\n```'],
	['Here\'s the {plan} [1], as in {"id": ...}:\n```\n', '\n```\nSay "no" if it\'s wrong :-]'],
	[`<think>Perhaps ${decoy}</think>\n`, ''],
	['I might write {"action": send... no.\n</think>\n', ''],
	['<tool_call>\n', '\n</tool_call>'],
	...REASONING.map(([opens, closes]) => [`${opens}Perhaps ${decoy}${closes}`, '']),
);

/** A way to write a list of actions as a model's own tool calls, and reasoning to put before them. */
export const anyCalls = fc.constantFrom(...Object.values(NATIVE_CALLS));
export const anyReasoning = fc.constantFrom(
	'',
	...REASONING.map(([opens, closes]) => `${opens}Perhaps ${decoy}${closes}`),
);

const halves = (reply) => [reply.slice(0, 9), reply.slice(9)];
/** The items of n8n's AI Agent, chain and model nodes, simplified and full, and of a webhook. */
export const anyItem = fc.constantFrom(
	(output) => ({
		output,
		intermediateSteps: [{ action: { toolInput: DECOY }, observation: decoy }],
	}),
	(reply) => ({ text: reply }),
	(content) => ({ content }),
	(content) => ({ message: { role: 'assistant', content, thinking: decoy }, done_reason: 'stop' }),
	(content) => ({
		choices: [{ message: { role: 'assistant', content, reasoning_content: decoy } }],
	}),
	(reply) => ({
		object: 'response',
		text: { format: { type: 'text' } },
		output: [
			{ type: 'reasoning', content: [{ type: 'reasoning_text', text: decoy }] },
			{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: reply }] },
		],
	}),
	(reply) => ({
		role: 'assistant',
		stop_reason: 'end_turn',
		content: [
			{ type: 'thinking', thinking: decoy },
			...halves(reply).map((half) => ({ type: 'text', text: half })),
		],
	}),
	(reply) => ({
		candidates: [
			{
				content: {
					role: 'model',
					parts: [{ thought: true, text: decoy }, ...halves(reply).map((half) => ({ text: half }))],
				},
			},
		],
	}),
	(reply) => ({
		message: {
			role: 'assistant',
			content: null,
			tool_calls: [{ function: { name: 'hermes', arguments: reply } }],
		},
	}),
	(reply) => ({ headers: {}, body: { command: reply } }),
);
