import type { ASTNode } from '@marcbachmann/cel-js';

/** Why a condition has no answer. The agent reads it, so it names a field and never a value. */
export class Doubt extends Error {}

/** The field that each part of an expression reads, such as `data.items.price`. */
export type Fields = Map<ASTNode, string>;

const LOOPS = ['all', 'exists', 'exists_one', 'map', 'filter'];

function partsOf(args: unknown): ASTNode[] {
	if (Array.isArray(args)) return args.flatMap(partsOf);
	return typeof args === 'object' && args !== null && 'op' in args ? [args as ASTNode] : [];
}

export function nodesOf(node: ASTNode): ASTNode[] {
	return [node, ...partsOf(node.args).flatMap(nodesOf)];
}

export function textIn(node: ASTNode): string[] {
	return node.op === 'value' && typeof node.args === 'string' ? [node.args] : [];
}

/** The list that a loop such as `all` goes through. */
export function listOfLoop(node: ASTNode): ASTNode | undefined {
	return node.op === 'rcall' && LOOPS.includes(node.args[0]) ? node.args[1] : undefined;
}

export function fieldsIn(root: ASTNode): Fields {
	const fields: Fields = new Map();
	function visit(node: ASTNode, loops: Map<unknown, string | undefined>): void {
		const list = listOfLoop(node);
		if (list) {
			const [, entry, ...steps] = partsOf(node.args);
			visit(list, loops);
			const field = fields.get(list);
			for (const step of steps) visit(step, new Map(loops).set(entry.args, field));
			if (field && node.op === 'rcall' && node.args[0] === 'filter') fields.set(node, field);
			return;
		}
		for (const part of partsOf(node.args)) visit(part, loops);
		if (node.op === 'id') fields.set(node, loops.get(node.args) ?? node.args);
		if ((node.op !== '.' && node.op !== '[]') || !fields.has(node.args[0])) return;
		const key = node.op === '.' ? [node.args[1]] : textIn(node.args[1]);
		fields.set(node, [fields.get(node.args[0]), ...key].join('.'));
	}
	visit(root, new Map());
	return fields;
}

/** Names the first field that the parts read, as a row would. */
export function doubtOn(fields: Fields, parts: ASTNode[], flaw: string): Doubt {
	const field = parts.flatMap(nodesOf).flatMap((node) => fields.get(node) ?? [])[0];
	return new Doubt(`${field?.replace(/^data\./, '') ?? 'a value'} ${flaw}`);
}
