export type ToolCall = { tool: string; args: object };
/** A model's final answer, or the tools that it calls. */
export type Turn = string | ToolCall | ToolCall[];

/** A turn as OpenAI's chat API gives it. `number` keeps the ids of a conversation's calls apart. */
export function completion(turn: Turn, number: number): object {
	const isAnswer = typeof turn === 'string';
	const calls = (isAnswer ? [] : [turn].flat()).map(({ tool, args }, index) => ({
		id: `call_${number}_${index}`,
		type: 'function',
		function: { name: tool, arguments: JSON.stringify(args) },
	}));
	const message = isAnswer ? { content: turn } : { content: null, tool_calls: calls };
	return {
		id: `completion_${number}`,
		object: 'chat.completion',
		model: 'scripted',
		choices: [
			{
				index: 0,
				message: { role: 'assistant', ...message },
				finish_reason: isAnswer ? 'stop' : 'tool_calls',
			},
		],
		usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
	};
}
