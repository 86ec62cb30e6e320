// The guard's panel, read and checked against the tools that are attached.
import { nodeNameToToolName } from 'n8n-workflow';
import { foldName, TOOL_SERVICE } from '../../core/action';
import { readCredential, type HermesCredential } from '../../core/credential';
import { HermesError } from '../../core/error';
import { fieldsOf, textOf, type JsonObject } from '../../core/json';
import { MAX_TITLE } from '../../core/limits';
import { matchesPattern, parseList } from '../../core/patterns';
import { testOf } from '../../core/rules/condition';
import type { Rule } from '../../core/rules/ruling';
import { invalidPolicy } from '../../core/rules/unmatched';
import { checkBaseUrl } from '../../core/url';
import { checkExpressions, expressionsIn } from '../notFromModel';
import { checkHeeded, onRepeatIn, type OnRepeat } from '../onRepeat';
import { rulesIn } from '../policy';
import { contextIn } from '../preSend/validateActions';
import { argumentNames } from './call';
import { memoryOf, ownNode, type GuardFunctions } from './n8nInternals';
import { knownTools, type Attached } from './tools';

type Argument = { name: string; field: string };
type LookupRow = {
	name?: string;
	tool?: string;
	forTools?: string;
	arguments?: { argument?: Argument[] };
};
type Lookup = { name: string; tool: Attached; forTools: Attached[]; arguments: Argument[] };

export type Guard = {
	n8n: GuardFunctions;
	/** None if there is no gateway. */
	credential?: HermesCredential;
	tools: Attached[];
	markedAsReads: Attached[];
	rules: Rule[];
	lookups: Lookup[];
	context?: JsonObject;
	onRepeat: OnRepeat | 'run';
	title?: string;
	/** The engine runs the guard as a node of its own, and not an agent as its tool. */
	isOwnRun: boolean;
};

const LABELS = {
	rules: 'A rule',
	context: 'Context',
	lookups: 'A lookup',
	readOnlyTools: 'Tools That Only Read',
	hiddenTools: 'Hidden Tools',
	approvalOptions: 'Approval Options',
};

export const routeOfTool = ({ name }: Attached): string => `${TOOL_SERVICE}.${foldName(name)}`;

/** By a tool's name, its route or its node's name. A misspelt name would leave a tool unguarded, so it throws. */
function toolsNamed(tools: Attached[], list: unknown, label: string): Attached[] {
	return parseList(textOf(list)).flatMap((typed) => {
		const namesOf = (tool: Attached): string[] =>
			[tool.name, tool.nodeName, nodeNameToToolName(tool.nodeName)]
				.map(foldName)
				.flatMap((name) => [name, `${TOOL_SERVICE}.${name}`]);
		const named = tools.filter((tool) => namesOf(tool).some((name) => matchesPattern(typed, name)));
		if (named.length > 0) return named;
		const known = tools.map(({ name }) => name).join(', ');
		throw invalidPolicy(`${label} names "${typed}", but the guard's tools are: ${known}.`, label);
	});
}

/** n8n is slow to read even a parameter that holds no expression. */
function parameterOf(n8n: GuardFunctions, name: string): unknown {
	const saved = ownNode(n8n).parameters[name];
	return expressionsIn(saved).length > 0 ? n8n.getNodeParameter(name, 0) : saved;
}

function orThrow<T>(read: T | HermesError): T {
	if (read instanceof HermesError) throw read;
	return read;
}

function lookupIn(tools: Attached[], row: LookupRow, index: number): Lookup {
	const label = `Lookup ${index + 1}`;
	const name = textOf(row.name).trim();
	const [tool, another] = toolsNamed(tools, row.tool, label);
	if (!/^[\p{L}\d_-]+$/u.test(name) || !tool || another)
		throw invalidPolicy(`${label} needs a Name of one word, and one Tool.`, label);
	const given = (row.arguments?.argument ?? []).map((one) => ({
		name: one.name.trim(),
		field: one.field.trim(),
	}));
	return { name, tool, forTools: toolsNamed(tools, row.forTools || '*', label), arguments: given };
}

/** Throws a HermesError, as `readGuard` does. */
export function hiddenTools(n8n: GuardFunctions): Attached[] {
	return toolsNamed(knownTools(n8n), parameterOf(n8n, 'hiddenTools'), LABELS.hiddenTools);
}

function namedArguments(onRepeat: Guard['onRepeat']): string[] {
	const fields = onRepeat === 'run' ? [] : (onRepeat.repeat_same ?? []);
	return fields.map((field) => field.split(/[.[]/)[0]).filter((name) => name !== 'context');
}

/** Repeat Fields, and the time that goes with them, are for the tools that have all of those arguments. */
export function onRepeatFor(
	{ onRepeat }: Pick<Guard, 'onRepeat'>,
	tool: Attached,
): Guard['onRepeat'] {
	const fits = namedArguments(onRepeat).every((name) => argumentNames(tool).includes(name));
	return fits || onRepeat === 'run' ? onRepeat : { on_repeat: onRepeat.on_repeat };
}

/** Kept for the execution, since n8n takes longer to read one than the gateway to answer. */
const credentials = new WeakMap<object, HermesCredential>();

async function credentialOf(n8n: GuardFunctions): Promise<HermesCredential> {
	const known = credentials.get(memoryOf(n8n));
	if (known) return known;
	const credential = readCredential(await n8n.getCredentials('hermesApi'));
	orThrow(checkBaseUrl(credential.baseUrl, credential.allowHttp));
	credentials.set(memoryOf(n8n), credential);
	return credential;
}

/** Throws a HermesError if the panel cannot be used. */
export async function readGuard(n8n: GuardFunctions, isOwnRun: boolean): Promise<Guard> {
	const node = ownNode(n8n);
	// In its own run, `takeRequest` has restored the agent's item. Otherwise a sub-agent's item may hold a model's arguments.
	const givenByModel = (): object | undefined => {
		const item = isOwnRun ? {} : fieldsOf(n8n.getWorkflowDataProxy(0).$json);
		return isOwnRun || 'toolCallId' in item ? item : undefined;
	};
	for (const [name, label] of Object.entries(LABELS))
		orThrow(checkExpressions(n8n, node.parameters[name], label, givenByModel));
	const read = (name: string): JsonObject => fieldsOf(parameterOf(n8n, name));
	const tools = knownTools(n8n);
	if (new Set(tools.map(routeOfTool)).size < tools.length)
		throw invalidPolicy("Two of the guard's tools have the same name. Rename one.", 'tools');
	const credential = node.credentials?.hermesApi && (await credentialOf(n8n));
	const options = read('approvalOptions');
	const onRepeat = onRepeatIn(options);
	orThrow(checkHeeded(onRepeat, !!credential));
	if (tools.length > 0 && tools.every((tool) => onRepeatFor({ onRepeat }, tool) !== onRepeat))
		throw invalidPolicy(
			`No tool has all of the Repeat Fields as arguments: ${namedArguments(onRepeat).join(', ')}.`,
			'approvalOptions',
		);
	return {
		n8n,
		credential,
		tools,
		isOwnRun,
		markedAsReads: toolsNamed(tools, parameterOf(n8n, 'readOnlyTools'), LABELS.readOnlyTools),
		rules: orThrow(rulesIn(read('rules'))).map((rule, index) => ({
			...rule,
			route: toolsNamed(tools, rule.route, `Rule ${index + 1}`).map(routeOfTool),
			test: testOf(rule.conditions),
		})),
		lookups: ((read('lookups').lookup ?? []) as LookupRow[]).map((row, index) =>
			lookupIn(tools, row, index),
		),
		context: orThrow(contextIn(read('context'))),
		onRepeat,
		title: [...textOf(options.title).trim()].slice(0, MAX_TITLE).join('') || undefined,
	};
}
