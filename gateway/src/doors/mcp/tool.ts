import type { Tool as Definition } from '@modelcontextprotocol/server';
import type { JsonObject } from '../../../../core/json';

export type Tool = {
	definition: Definition;
	/** `args` is unchecked. The model is given the answer as JSON, or a thrown HermesError as a result. */
	call(args: unknown, context: JsonObject | undefined): Promise<JsonObject>;
};
