// The shapes in which models, and n8n's nodes for them, deliver a reply.
import { isObject, textOf, type Json, type JsonObject } from '../json';
import { saysThinking } from './formats';

const STOP_FIELDS = ['finish_reason', 'finishReason', 'stop_reason', 'done_reason'];
const REPLY_FIELDS = [...STOP_FIELDS, 'merged_response', 'mergedResponse', 'intermediateSteps'];
const CUT_OFF = /^(length|max_tokens|content_filter|safety|model_context_window_exceeded)$/i;
const TEXT_TYPES = ['', 'text', 'output_text'];
const CALL_TYPES = ['tool_use', 'tool_call', 'function_call', 'function'];
const BLOCK_TYPE =
	/^(text|output_text|message|refusal|(redacted_)?(thinking|reasoning)([._]\w+)?)$/;

export function isModelReply(value: Json | undefined): boolean {
	if (!isObject(value)) return false;
	return (
		['assistant', 'model'].includes(textOf(value.role)) ||
		REPLY_FIELDS.some((name) => name in value)
	);
}

/** Whether the provider says that the model did not get to finish. */
export function isCutOff(reply: JsonObject): boolean {
	const isResponse = reply.type === 'message' || reply.object === 'response';
	if (isResponse && reply.status === 'incomplete') return true;
	return STOP_FIELDS.some((name) => CUT_OFF.test(textOf(reply[name])));
}

/** Reasoning, and what the model was told, are never its answer. */
export function isAside({ thought, type, role, content, channel }: JsonObject): boolean {
	const wasTold = content !== undefined && /^(user|system|developer|tool)$/.test(textOf(role));
	const isThought = thought === true || (role === 'assistant' && saysThinking(textOf(channel)));
	return wasTold || isThought || /^(thinking|reasoning|tool_result)$/.test(textOf(type));
}

/** The arguments, if this is a tool call. */
export function argumentsOf(block: JsonObject): Json | undefined {
	const call = [block.function, block.functionCall].find(isObject) ?? block;
	if (typeof (call.name ?? call.tool_name) !== 'string') return undefined;
	const input = block.type === 'tool_use' ? call.input : undefined;
	return call.arguments ?? call.args ?? call.parameters ?? input;
}

function isBlock(entry: Json): boolean {
	if (!isObject(entry) || 'target_service' in entry || 'action' in entry) return false;
	return BLOCK_TYPE.test(textOf(entry.type)) || entry.thought === true;
}

/**
 * If the list holds the blocks of one reply, gives the places where its answer may be. Text is
 * joined, because a reply can be split anywhere, and tool calls make one list.
 */
export function answersInBlocks(list: Json[], key: string): Json[] | undefined {
	if (key !== 'parts' && !list.some(isBlock)) return undefined;
	const blocks = list.filter(isObject).filter((block) => !isAside(block));
	const texts = blocks
		.filter(({ type }) => TEXT_TYPES.includes(textOf(type)))
		.map(({ text }) => text);
	const calls = blocks.filter(
		({ type, functionCall }) => CALL_TYPES.includes(textOf(type)) || functionCall,
	);
	const others = blocks.filter((block) => block.type === 'message' || 'target_service' in block);
	const parsed = texts.filter((text): text is Json => typeof text === 'object');
	const hasAnswer = parsed.length + others.length > 0;
	const text = texts.map(textOf).join('');
	return [...(text || !hasAnswer ? [text] : []), ...parsed, ...others, ...asOneAnswer(calls)];
}

/** Several tool calls are a list of actions, not alternatives. */
export function asOneAnswer(calls: Json[]): Json[] {
	return calls.length > 1 ? [calls] : calls;
}
