import type { IExecuteSingleFunctions } from 'n8n-workflow';
import { HermesError } from '../core/error';
import { countAgentItems, modelArguments, type InExecution } from './n8nInternals';
import type { Run } from './run';

/** In a tool, each of these can lead to the model's arguments. */
const MODEL_VARIABLE =
	/\$(?:input|data|tool|thisItem|items?|evaluateExpression|parameter|rawParameter)\b/;
const ITEM_FIELD = /\$json\b(?:\??\.([\p{L}\d_$]+)|\[(["'])([^"'\\]+)\2\])?/gu;
const NAME_THE_NODE = "Name the node that has the value, as in $('Chat').item.json.customer.";

export function invalidContext(message: string): HermesError {
	return new HermesError('INVALID_CONTEXT', message);
}

export function expressionsIn(value: unknown): string[] {
	if (typeof value === 'string') return value.startsWith('=') ? [value] : [];
	return typeof value === 'object' && value !== null
		? Object.values(value).flatMap(expressionsIn)
		: [];
}

/** The fields that these saved parameters read from `$json` by name. */
export function itemFieldsIn(parameters: unknown): string[] {
	const uses = expressionsIn(parameters).join('\n').matchAll(ITEM_FIELD);
	return [...uses].flatMap(([, dotted, , quoted]) => dotted ?? quoted ?? []);
}

/** Refuses a parameter, as it is saved, whose value the model would have a hand in. `label` is its name in the panel. */
export function checkNotFromModel(
	n8n: IExecuteSingleFunctions,
	{ node, isTool }: Run,
	parameter: unknown,
	label: string,
): HermesError | undefined {
	const givenByModel = isTool ? () => modelArguments(n8n, node.name) : undefined;
	return checkExpressions(n8n, parameter, label, givenByModel);
}

/** In a tool, `givenByModel` gives the arguments that lie over its item, or nothing if it has no item of its own. */
export function checkExpressions(
	n8n: InExecution,
	parameter: unknown,
	label: string,
	givenByModel?: () => object | undefined,
): HermesError | undefined {
	const written = expressionsIn(parameter).join('\n');
	if (!written) return undefined;
	if (/\$fromAI/i.test(written))
		return invalidContext(
			`${label} uses $fromAI, but the model may not fill it in. Take the value from an earlier node.`,
		);
	if (!givenByModel) return undefined;
	const [variable] = MODEL_VARIABLE.exec(written) ?? [];
	if (variable)
		return invalidContext(
			`${label} uses ${variable}, which in a tool can hold what the model wrote. ${NAME_THE_NODE}`,
		);
	const given = givenByModel();
	const modelFields = given ? [...Object.keys(given), 'toolCallId'] : [];
	for (const [use, dotted, , quoted] of written.matchAll(ITEM_FIELD)) {
		const field = dotted ?? quoted;
		if (field ? modelFields.includes(field) : modelFields.length > 0)
			return invalidContext(
				`${label} uses ${use}, which the model's arguments can overwrite. ${NAME_THE_NODE}`,
			);
	}
	// In a tool n8n takes these from the agent's first item, whichever item the call is for.
	const firstItemOnly = modelFields.length > 0 ? /\.item\b|\$node\b/ : /\.item\b|\$node\b|\$json\b/;
	if (!firstItemOnly.test(written) || countAgentItems(n8n) <= 1) return undefined;
	return invalidContext(
		`The agent was given several items, and n8n would fill ${label} from the first. Use $json with AI Agent version 3, or give the agent one item at a time.`,
	);
}
