// n8n hands a tool whatever the model wrote, and some names in that change how the rest is read.
import { traverseNodeParameters, type FromAIArgument, type INodeParameters } from 'n8n-workflow';
import { toolAction } from '../../core/action';
import { invalidData, type HermesError } from '../../core/error';
import { isObject, textOf, type Json, type JsonObject } from '../../core/json';
import { gatedCallOf, gatedToolsOf, modelArguments } from '../n8nInternals';
import { itemFieldsIn } from '../notFromModel';
import type { Item } from '../run';

function fromAiKeysIn(parameters: INodeParameters | INodeParameters[]): string[] {
	const found: FromAIArgument[] = [];
	traverseNodeParameters(parameters, found);
	return found.map(({ key }) => key);
}

/** `$fromAI('amount')` takes `query.amount` before `amount`. Without `keys`, any may be read. */
export function checkQuery(written: JsonObject, keys?: string[]): HermesError | undefined {
	const { query } = written;
	if (typeof query !== 'object' || query === null) return undefined;
	const key = (keys ?? Object.keys(query)).find(
		(one) => Object.hasOwn(query, one) && (query as JsonObject)[one] !== written[one],
	);
	if (key === undefined) return undefined;
	return invalidData(
		`Nothing was done: n8n would take query.${key} for the argument ${key}. Give each argument once, by its own name.`,
	);
}

/** For a Hermes tool, whose fields the model fills in. */
export function checkOwnArguments({ n8n, run }: Item): HermesError | undefined {
	const written = run.isTool && modelArguments(n8n, run.node.name);
	return written ? checkQuery(written, fromAiKeysIn(run.node.parameters)) : undefined;
}

/** An argument is laid over the agent's item, from which the builder may have filled a field. */
function checkOverwrites(data: JsonObject, tools: INodeParameters[]): HermesError | undefined {
	const declared = fromAiKeysIn(tools);
	const field = itemFieldsIn(tools).find(
		(one) => Object.hasOwn(data, one) && !declared.includes(one),
	);
	return field
		? invalidData(`Nothing was done: this tool has no argument ${field}. Leave it out.`)
		: undefined;
}

/** As a Human Review channel, the node's action is the call that n8n makes after a yes. */
export function toolCallOf({ n8n, run }: Item): JsonObject | HermesError {
	const written = modelArguments(n8n, run.node.name) ?? (n8n.getInputData().json as JsonObject);
	const gated = gatedCallOf(n8n, run.node.name);
	const name = gated?.toolName ?? textOf(written.tool);
	const data: Json = (gated ? gated.originalInput : written.toolParameters) ?? {};
	if (!isObject(data)) return invalidData('Nothing was done: toolParameters must be an object.');
	// By `tool`, a node with several tools, such as an MCP client, picks the one to run.
	if ([written, data].some(({ tool = name }) => tool !== name))
		return invalidData('Nothing was done: no argument may be named tool. Leave it out.');
	const tools = gatedToolsOf(n8n, run.node.name, gated?.gatedToolNodeName);
	const fault =
		checkQuery(written) ??
		checkQuery(data, tools.length > 0 ? fromAiKeysIn(tools) : undefined) ??
		checkOverwrites(data, tools);
	if (fault) return fault;
	const metadata = { message: String(n8n.getNodeParameter('message', '')) };
	return { ...toolAction(name, data), metadata };
}
