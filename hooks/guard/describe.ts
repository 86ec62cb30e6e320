// What a tool will do, as far as its node's parameters tell.
import type { INode } from 'n8n-workflow';
import type { Tool } from '../../core/action';
import { isNamedForEffect } from '../../core/effects';
import { invalidData, type HermesError } from '../../core/error';
import {
	canonicalJson,
	fieldsOf,
	isObject,
	sha256,
	textOf,
	type JsonObject,
} from '../../core/json';
import { itemFieldsIn } from '../notFromModel';
import type { Guard } from './settings';
import { nodeNamed, type Attached } from './tools';

const HIDDEN = '(hidden)';
const SECRET =
	/auth(?!or(?!i[sz]))|token|secret|passw|pwd|credential|signature|cookie|(?:api|access|private|^|[.\s_-])key$/i;
/** A key in an address or a body has no name by which to know it. */
const LIKE_A_KEY = /[\w-]{20,}|(?<=\/\/)[^/@\s]+(?=@)/g;
const NAMED_SECRET =
	/((?:auth(?!or(?!i[sz]))|token|secret|passw|pwd|signature|key(?!word))[\w-]{0,20}["']?\s{0,9}[=:]\s{0,9}["']?(?:Bearer |Basic )?)[^\s"'&,}‹]+/gi;
/** They change from one reading to the next, or hold secrets. */
const UNSTEADY =
	/\$(?:now|today|execution|runIndex|env|secrets|vars|parameter)\b|\bDate(?:Time)?\b|random/i;
const FROM_MODEL =
	/\$(?:fromAI|input|data|thisItem|items?|evaluateExpression)\b|\$json\b(?!\??\.|\[["'])/i;
const ARGUMENT = /\$fromAI\(\s*["'`]([\w-]+)["'`](?:[^"'`)]|"[^"]*"|'[^']*'|`[^`]*`)*\)/gi;
const NO_EFFECT =
	/^(?:toolDescription|description|descriptionType|options\.timeout)$|(?:^|\.)(?:schema|matchingColumns)\./;
const NOT_SHOWN =
	/header|(?:js|python)Code|^(?:authentication|genericAuthType|nodeCredentialType|inputSchema|jsonSchemaExample)$|(?:^|\.)(?:send[A-Z](?:ody|uery)|specify\w+|contentType|mappingMode)$/i;

const READING_NODES =
	/^@n8n\/n8n-nodes-langchain\.(?:toolCalculator|toolThink|toolWikipedia|toolSerpApi|toolSearXng|toolWolframAlpha|toolVectorStore|vectorStore\w+)$|^n8n-nodes-base\.(?:dateTime|rssFeedRead)Tool$/;
const READING_OPERATIONS =
	/^(?:get|getAll|getMany|list|lookup|read|search|select|find|rowExists|rowNotExists)$/;

/** Each value under its path. A row with a name and a value stands under that name. */
function flatten(value: unknown, path: string): Array<[string, unknown]> {
	if (typeof value !== 'object' || value === null) return [[path, value]];
	if (isObject(value) && value.__rl)
		return [
			[path, value.value],
			[`${path} (name)`, value.cachedResultName],
		];
	if (
		isObject(value) &&
		typeof value.name === 'string' &&
		/^[^=]/.test(value.name) &&
		'value' in value
	)
		return flatten(value.value, `${path.split('.')[0].replace(/Parameters$/, '')}.${value.name}`);
	return Object.entries(value).flatMap(([key, inner]) =>
		flatten(inner, path ? `${path}.${key}` : key),
	);
}

/** The value with the workflow's own parts filled in, and the model's parts in ‹ ›. */
function resolve({ n8n }: Guard, { schema }: Attached, value: unknown): string {
	const declared = fieldsOf(schema.properties);
	const written = String(value);
	// The older HTTP tool writes an argument as {name}.
	if (!written.startsWith('='))
		return written.replace(/\{(\w+)\}/g, (whole, name: string) =>
			Object.hasOwn(declared, name) ? `‹${name}›` : whole,
		);
	return written
		.slice(1)
		.split('{{')
		.map((part, index) => {
			const end = index === 0 ? -1 : part.lastIndexOf('}}');
			if (end < 0) return part;
			const [code, after] = [
				part.slice(0, end).replace('/*n8n-auto-generated-fromAI-override*/', '').trim(),
				part.slice(end + 2),
			];
			const fields = itemFieldsIn(`=${code}`);
			const evaluate = (text: string): string => {
				const found = n8n.evaluateExpression(`{{ ${text} }}`, 0) ?? '';
				return typeof found === 'object' ? JSON.stringify(found) : String(found);
			};
			if (!FROM_MODEL.test(code) && !fields.some((field) => Object.hasOwn(declared, field)))
				return (UNSTEADY.test(code) ? `{{ ${code} }}` : evaluate(code)) + after;
			const others = fields
				.filter((field) => !Object.hasOwn(declared, field))
				.map((field) => `, where ${field} is ${evaluate(`$json[${JSON.stringify(field)}]`)}`);
			return `‹${code.replace(ARGUMENT, '$1')}${others.join('')}›${after}`;
		})
		.join('');
}

function withoutSecrets(text: string): string {
	return text
		.replace(NAMED_SECRET, `$1${HIDDEN}`)
		.replace(LIKE_A_KEY, (found) => (/[\d:]/.test(found) ? HIDDEN : found));
}

function onlyReads(
	guard: Guard,
	tool: Attached,
	{ type }: INode,
	values: Record<string, string>,
): boolean {
	const { method = 'GET', operation = '', url = '' } = values;
	// That is how data leaves, whatever the method.
	const modelChoosesHost = Object.entries(values).some(
		([path, value]) =>
			/(?:url|uri|host|endpoint|domain|proxy)$|^header\.host$/i.test(path) &&
			/‹/.test(value.trim().replace(/^(?:\w+:\/\/)?[^/?#‹]+[/?#][^]*/, '')),
	);
	if (modelChoosesHost) return false;
	if (guard.markedAsReads.includes(tool) || READING_NODES.test(type)) return true;
	if (!/\.(?:httpRequestTool|toolHttpRequest)$/.test(type))
		return READING_OPERATIONS.test(operation);
	return (
		['GET', 'HEAD'].includes(method) &&
		!isNamedForEffect(tool.name, url.replace(/^\w+:\/\/[^/]*/, ''))
	);
}

export function describeTool(guard: Guard, tool: Attached): Tool & { does: JsonObject } {
	const node = nodeNamed(guard.n8n, tool.nodeName) as INode;
	const saved = flatten(node.parameters, '').filter(
		([path, value]) => (value ?? '') !== '' && !NO_EFFECT.test(path),
	);
	// A token from an earlier node is new each time, and the call is still the same.
	const values = Object.fromEntries(
		saved.map(([path, value]) => [
			path,
			SECRET.test(path) ? String(value) : resolve(guard, tool, value),
		]),
	);
	const shown = Object.entries(values)
		.filter(([path, value]) => !NOT_SHOWN.test(path) && value !== 'false')
		.map(([path, value]) => [path, SECRET.test(path) ? HIDDEN : withoutSecrets(value)]);
	const accounts = Object.values(node.credentials ?? {}).map(({ id }) => id);
	return {
		version: sha256(canonicalJson([node.type, accounts, values])),
		does: { node: `${node.name} (${node.type.split('.').at(-1)})`, ...Object.fromEntries(shown) },
		schema: tool.schema,
		read_only: onlyReads(guard, tool, node, values),
	};
}

/** n8n pastes an argument into an address as it is, where it could lead to another call than the one shown. */
export function checkAddressParts({ url }: JsonObject, data: JsonObject): HermesError | undefined {
	for (const [, name, after] of textOf(url).matchAll(/(?<=.)‹([\w-]+)›(?=(.?))/g)) {
		const text = JSON.stringify(data[name] ?? '')
			.slice(1, -1)
			.replace(/\\[tnr]/g, '');
		if (
			/(?:^|[/\\])(?:\.|%2e){2}(?:$|[/\\?#])|&[\w-]+=/i.test(text) ||
			(after && /[?#]/.test(text))
		)
			return invalidData(`${name} is part of an address, so it cannot hold "..", "?", "#" or "&".`);
	}
	return undefined;
}
