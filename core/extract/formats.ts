// The markup that models write around their reasoning and tool calls, as their chat templates have
// it. A local server often passes it on as text.

export type Format = {
	/**
	 * - `reasoning` is never read. A closing marker by itself ends reasoning that the prompt opened.
	 * - `channel` is reasoning that lasts until another channel starts.
	 * - `call` holds a tool call. Its closing marker may have been taken off as a stop token.
	 * - `calls` holds any number of them, and is cut off unless it closes.
	 * - `argument` holds one argument of a call. The first group of `opens` is its name.
	 */
	kind: 'reasoning' | 'channel' | 'call' | 'calls' | 'argument';
	opens: RegExp;
	/** Left out where `opens` matches all of it. */
	closes?: RegExp;
};

const THINKING =
	/(?<!no[_-]?)think|thought|reasoning|reflect|scratch[_-]?pad|monologue|deliberat|ponder|思考/
		.source;
/** Any name that says so, such as `think`, `seed:think` or `inner_thoughts`. */
const NAME = String.raw`(?:[\w.:▁-]{0,30}?(?:${THINKING})[\w.:▁-]{0,50}|(?:\w{1,20}:)?(?:analysis|cot))`;
const ENDS = String.raw`(?:end|stop|close)(?![a-z])|[\w.:▁-]{1,60}[_▁-](?:end|stop|close)\b`;
const pattern = (parts: TemplateStringsArray, ...values: string[]): RegExp =>
	new RegExp(String.raw(parts, ...values));

/** Capitals make no difference. Where two match at one place, the earlier entry counts. */
export const FORMATS: Format[] = [
	// Tags in Gemma's style
	{ kind: 'reasoning', opens: pattern`<\|${NAME}>`, closes: pattern`<${NAME}\|>` },
	// <think>, <mm:think>, ◁think▷, <|begin_of_thought|>, <|START_THINKING|> and their like
	{
		kind: 'reasoning',
		opens: pattern`[<◁【⟨][|｜]?(?!${ENDS})${NAME}(?:\s\w+=[^<>]{1,200})?\s?[|｜]?(?<!/)[>▷】⟩]`,
		// A name of several words only closes, since prose can hold a blank such as <your thoughts>.
		closes: pattern`[<◁【⟨](?:[ |｜]?/[ |｜]?(?:\w{1,20} ){0,3}|[|｜]?(?=${ENDS}))${NAME}(?: \w{0,20})?[|｜]?[>▷】⟩]`,
	},
	// Mistral's [THINK] and its like
	{
		kind: 'reasoning',
		opens: pattern`\[(?!${ENDS}|analysis)${NAME}\](?!\()`,
		closes: pattern`\[(?:/|(?=${ENDS}))${NAME}\]`,
	},
	// A code fence
	{ kind: 'reasoning', opens: pattern`\x60{3}${NAME}\n[^]*?(?:\n\x60{3}(?!\w)|$)` },
	// Gemma, also from a server that drops the first marker
	{
		kind: 'reasoning',
		opens: pattern`<\|channel>${NAME}|^thought\n(?![\s{[\x60])`,
		closes: /<channel\|>/,
	},
	// Kimi K3
	{
		kind: 'reasoning',
		opens: pattern`<\|open\|>${NAME}<\|sep\|>`,
		closes: pattern`<\|close\|>${NAME}<\|sep\|>`,
	},
	// Apertus
	{ kind: 'reasoning', opens: /<\|inner_prefix\|>/, closes: /<\|inner_suffix\|>/ },
	// gpt-oss
	{
		kind: 'channel',
		opens: pattern`<\|channel\|>${NAME}`,
		closes: /<\|channel\|>(?:final|commentary)|<\|start\|>assistant(?= to=)/,
	},
	// gpt-oss, from a server that drops its markers
	{
		kind: 'channel',
		opens: /^\s*analysis(?=[a-z{[\u0100-\uffff])|assistantanalysis/,
		closes: /assistant(?:final|commentary|(?= to=functions\.))/,
	},
	// ReAct
	{
		kind: 'reasoning',
		opens: /(?<![^\n])Thought:(?:(?!\nThought:)[^])*?(?=\n(?:Action|Final Answer):)/,
	},

	// Hermes, Qwen, GLM, Seed and Gemma
	{
		kind: 'call',
		opens: /<\|?(?:\w{1,20}:)?(?:tool_call|function_call|tool_use)>/,
		closes: /<\/(?:\w{1,20}:)?(?:tool_call|function_call|tool_use)>|<tool_call\|>/,
	},
	// Qwen, Seed and Llama
	{ kind: 'call', opens: /<function=[^<>]{1,200}>/, closes: /<\/function>/ },
	// Mistral
	{ kind: 'call', opens: /\[TOOL_CALLS\]/, closes: /<\/s>/ },
	// Llama
	{
		kind: 'call',
		opens: /<\|python_(?:tag|start)\|>/,
		closes: /<\|(?:python_end|eo[mt](?:_id)?)\|>/,
	},
	// gpt-oss
	{
		kind: 'call',
		opens: /\bto=functions\.[\w.-]*(?:<\|channel\|>commentary)?/,
		closes: /<\|call\|>/,
	},
	// Kimi K2 and DeepSeek
	{
		kind: 'calls',
		opens: /<[|｜]tool[_▁]calls[_▁](?:section_)?begin[|｜]>/,
		closes: /<[|｜]tool[_▁]calls[_▁](?:section_)?end[|｜]>/,
	},
	{
		kind: 'call',
		opens: /<[|｜]tool[_▁]call[_▁](?:begin|start)[|｜]>/,
		closes: /<[|｜]tool[_▁]call[_▁]end[|｜]>/,
	},
	// DeepSeek V3.2 and MiniMax M2
	{
		kind: 'calls',
		opens: /<(?:｜DSML｜)?(?:function|tool)_calls>/,
		closes: /<\/(?:｜DSML｜)?(?:function|tool)_calls>/,
	},
	{ kind: 'call', opens: /<(?:｜DSML｜)?invoke [^<>]{1,200}>/, closes: /<\/(?:｜DSML｜)?invoke>/ },
	// Kimi K3
	{ kind: 'calls', opens: /<\|open\|>tools<\|sep\|>/, closes: /<\|close\|>tools<\|sep\|>/ },
	{
		kind: 'call',
		opens: /<\|open\|>call [^<>]{1,200}<\|sep\|>/,
		closes: /<\|close\|>call<\|sep\|>/,
	},

	// Qwen and Seed
	{ kind: 'argument', opens: /<parameter=([^<>]{1,200})>/, closes: /<\/parameter>/ },
	// GLM
	{
		kind: 'argument',
		opens: /<arg_key>([^<>]{1,200})<\/arg_key>\s*<arg_value>/,
		closes: /<\/arg_value>/,
	},
	// DeepSeek V3.2 and MiniMax M2
	{
		kind: 'argument',
		opens: /<(?:｜DSML｜)?parameter name="([^"<>]{1,200})"[^<>]{0,40}>/,
		closes: /<\/(?:｜DSML｜)?parameter>/,
	},
	// Kimi K3
	{
		kind: 'argument',
		opens: /<\|open\|>argument key="([^"<>]{1,200})"[^<>]{0,40}<\|sep\|>/,
		closes: /<\|close\|>argument<\|sep\|>/,
	},
];

export function saysThinking(name: string): boolean {
	return new RegExp(`^${NAME}$`, 'i').test(name);
}
