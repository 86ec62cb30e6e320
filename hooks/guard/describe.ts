// What a tool will do, as far as its node's parameters tell.
import type { INode } from 'n8n-workflow';
import type { Tool } from '../../core/action';
import { isNamedForEffect } from '../../core/effects';
import { invalidData, type HermesError } from '../../core/error';
import { canonicalJson, isObject, sha256, textOf, type JsonObject } from '../../core/json';
import { resolve, SECRET_NAME } from './resolve';
import type { Guard } from './settings';
import { AI_NODES, nodeNamed, type Attached } from './tools';

const HIDDEN = '(hidden)';
/** A key in an address or a body has no name by which to know it. */
const LIKE_A_KEY = /[\w-]{20,}|(?<=\/\/)[^/@\s]+(?=@)/g;
const NAMED_SECRET =
	/((?:auth(?!or(?!i[sz]))|token|secret|passw|pwd|signature|key(?!word))[\w-]{0,20}["']?\s{0,9}[=:]\s{0,9}["']?(?:Bearer |Basic )?)[^\s"'&,}‹]+/gi;
const NOT_SENT =
	/^(?:toolDescription|descriptionType|options\.timeout)$|(?:^|\.)(?:schema|matchingColumns)\./;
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
	// A model that chooses the host can send data anywhere, whatever the method.
	const modelChoosesHost = Object.entries(values).some(
		([path, value]) =>
			/(?:url|uri|host|endpoint|domain|proxy)$|^header\.host$/i.test(path) &&
			/‹/.test(
				value
					.trim()
					.replace(/^\w+:\/+/, '')
					.replace(/^[^/?#‹]+[/?#][^]*/, ''),
			),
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
	// In an app's node, a description is part of what is sent.
	const own = node.type.startsWith(AI_NODES)
		? { ...node.parameters, description: '' }
		: node.parameters;
	const saved = flatten(own, '').filter(
		([path, value]) => (value ?? '') !== '' && !NOT_SENT.test(path),
	);
	// A token from an earlier node is new each time, and the call is still the same.
	const values = Object.fromEntries(
		saved.map(([path, value]) => [
			path,
			SECRET_NAME.test(path) ? String(value) : resolve(guard, tool, String(value)),
		]),
	);
	const shown = Object.entries(values)
		.filter(([path, value]) => !NOT_SHOWN.test(path) && value !== 'false')
		.map(([path, value]) => [
			path,
			SECRET_NAME.test(path) || /(?:^|[^a-z])key$/i.test(path) ? HIDDEN : withoutSecrets(value),
		]);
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
