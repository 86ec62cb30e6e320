// How each model writes tool calls, after its chat template. Each takes the calls' arguments.
const json = JSON.stringify;
const plainOrJson = (value) => (typeof value === 'string' ? value : json(value));
const each = (list, write, between = '') => list.map(write).join(between);
const eachArgument = (args, write, between) =>
	each(Object.entries(args), ([name, value]) => write(name, plainOrJson(value)), between);

export const NATIVE_CALLS = {
	Hermes: (calls) =>
		each(calls, (args) => `<tool_call>\n${json({ name: 'h', arguments: args })}\n</tool_call>`),
	Mistral: (calls) => each(calls, (args) => `[TOOL_CALLS]hermes[ARGS]${json(args)}`),
	'Llama JSON': (calls) =>
		`<|python_tag|>${each(calls, (parameters) => json({ name: 'h', parameters }), '; ')}<|eom_id|>`,
	'Llama function': (calls) => each(calls, (args) => `<function=hermes>${json(args)}</function>`),
	'Llama Python': (calls) => {
		const written = (args) => each(Object.entries(args), ([k, v]) => `${k}=${json(v)}`, ', ');
		return `<|python_start|>[${each(calls, (args) => `hermes(${written(args)})`, ', ')}]<|python_end|>`;
	},
	'gpt-oss': (calls) =>
		each(
			calls,
			(args) =>
				`<|start|>assistant to=functions.hermes<|channel|>commentary json<|message|>${json(args)}<|call|>`,
		),
	'Kimi K2': (calls) =>
		`<|tool_calls_section_begin|>${each(
			calls,
			(args, index) =>
				`<|tool_call_begin|>functions.hermes:${index}<|tool_call_argument_begin|>${json(args)}<|tool_call_end|>`,
		)}<|tool_calls_section_end|>`,
	'Kimi K3': (calls) =>
		`<|open|>tools<|sep|>${each(calls, (args, index) => {
			const write = (name, value) =>
				`<|open|>argument key="${name}" type="string"<|sep|>${value}<|close|>argument<|sep|>`;
			return `<|open|>call tool="hermes" index="${index}"<|sep|>${eachArgument(args, write)}<|close|>call<|sep|>`;
		})}<|close|>tools<|sep|>`,
	'DeepSeek R1': (calls) =>
		`<｜tool▁calls▁begin｜>${each(
			calls,
			(args) =>
				`<｜tool▁call▁begin｜>function<｜tool▁sep｜>hermes\n\`\`\`json\n${json(args)}\n\`\`\`<｜tool▁call▁end｜>`,
			'\n',
		)}<｜tool▁calls▁end｜>`,
	'DeepSeek V3.2': (calls) =>
		`<｜DSML｜function_calls>\n${each(calls, (args) => {
			const write = (name, value) =>
				`<｜DSML｜parameter name="${name}" string="true">${value}</｜DSML｜parameter>\n`;
			return `<｜DSML｜invoke name="hermes">\n${eachArgument(args, write)}</｜DSML｜invoke>\n`;
		})}</｜DSML｜function_calls>`,
	Qwen: (calls) =>
		each(calls, (args) => {
			const write = (name, value) => `<parameter=${name}>\n${value}\n</parameter>\n`;
			return `<tool_call>\n<function=hermes>\n${eachArgument(args, write)}</function>\n</tool_call>`;
		}),
	GLM: (calls) =>
		each(calls, (args) => {
			const write = (name, value) =>
				`<arg_key>${name}</arg_key>\n<arg_value>${value}</arg_value>\n`;
			return `<tool_call>hermes\n${eachArgument(args, write)}</tool_call>`;
		}),
};

/** What stands before and after reasoning. The last ones are no model's that we know of. */
export const REASONING = [
	['<think>', '</think>'],
	['<mm:think>', '</mm:think>'],
	['<seed:think><seed:cot_budget_reflect>9 left</seed:cot_budget_reflect>', '</seed:think>'],
	['◁think▷', '◁/think▷'],
	['[THINK]', '[/THINK]'],
	['<|channel>thought\n', '<channel|>'],
	['thought\n', '<channel|>'],
	['<|open|>think<|sep|>', '<|close|>think<|sep|>'],
	['<|START_THINKING|>', '<|END_THINKING|>'],
	['<|begin_of_thought|>', '<|end_of_thought|>'],
	['<|channel|>analysis<|message|>', '<|end|><|start|>assistant<|channel|>final<|message|>'],
	['analysis', 'assistantfinal'],
	['<|channel|>pondering<|message|>', '<|end|><|channel|>final<|message|>'],
	['<acme:innerThoughts level="2">', '</acme:innerThoughts>'],
	['<|musing.thoughts>', '<musing.thoughts|>'],
	['[BEGIN_THINKING]', '[END_THINKING]'],
	['【think】', '【/think】'],
	['<｜reasoning▁start｜>', '<｜reasoning▁end｜>'],
];
