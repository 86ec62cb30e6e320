import type { Tool as Definition } from '@modelcontextprotocol/sdk/types.js';
import type { JsonObject } from '../../../core/json';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';

export type Tool = {
	definition: Definition;
	/** `args` is unchecked. The model is given the answer as JSON, or a thrown HermesError as a result. */
	call(args: unknown): Promise<JsonObject>;
};

export type ToolSource = (gateway: Gateway, caller: Caller) => Promise<Tool[]>;
