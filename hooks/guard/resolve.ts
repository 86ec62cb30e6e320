// A tool's parameter with the workflow's own parts filled in, and the model's parts in ‹ ›.
import { itemFieldsIn } from '../notFromModel';
import { argumentNames } from './call';
import type { Guard } from './settings';
import type { Attached } from './tools';

export const SECRET_NAME =
	/auth(?!or(?!i[sz]))|token|secret|passw|pwd|credential|signature|cookie|(?:api|access|private)[\s_-]?key/i;
/** They change from one reading to the next, or hold secrets. */
const UNSTEADY =
	/\$(?:now|today|execution|runIndex|env|secrets|vars|parameter)\b|\bDate(?:Time)?\b|random/i;
const FROM_MODEL =
	/\$(?:fromAI|input|data|thisItem|items?|evaluateExpression)\b|\$json\b(?!\??\.|\[["'])/i;
const ARGUMENT = /\$fromAI\(\s*["'`]([\w-]+)["'`](?:[^"'`)]|"[^"]*"|'[^']*'|`[^`]*`)*\)/gi;
/** A value of the item or of an earlier node, up to the first method that takes an argument. */
const REFERENCE =
	/\$(?:json|node|\(["'][^"'()]+["']\))(?:\??\.[\p{L}\d_]+(?![\p{L}\d_]|\([^)])|\(\)|\[(?:\d+|["'][^"'[\]]+["'])\])+/gu;

export function resolve({ n8n }: Guard, tool: Attached, written: string): string {
	const names = argumentNames(tool);
	const readsArgument = (code: string): boolean =>
		itemFieldsIn(`=${code}`).some((field) => names.includes(field));
	function evaluate(code: string): string {
		const found = n8n.evaluateExpression(`{{ ${code} }}`, 0) ?? '';
		return typeof found === 'object' ? JSON.stringify(found) : String(found);
	}
	/** Code that cannot be run now. Without its values, one customer's approval would fit another's call. */
	function withValues(code: string): string {
		return code.replace(REFERENCE, (reference) => {
			try {
				return readsArgument(reference) || SECRET_NAME.test(reference)
					? reference
					: JSON.stringify(evaluate(reference));
			} catch {
				// The tool may never get to it, as with a node that has not run.
				return reference;
			}
		});
	}
	function resolvePart(part: string): string {
		const end = part.lastIndexOf('}}');
		if (end < 0) return part;
		const code = part.slice(0, end).replace('/*n8n-auto-generated-fromAI-override*/', '').trim();
		const after = part.slice(end + 2);
		if (FROM_MODEL.test(code) || readsArgument(code))
			return `‹${withValues(code.replace(ARGUMENT, '$1'))}›${after}`;
		return (
			(UNSTEADY.test(code) || SECRET_NAME.test(code)
				? `{{ ${withValues(code)} }}`
				: evaluate(code)) + after
		);
	}
	// A Code tool's text is no expression, and the older HTTP tool writes an argument as {name}.
	if (!written.startsWith('='))
		return withValues(written).replace(/\{(\w+)\}/g, (whole, name: string) =>
			names.includes(name) ? `‹${name}›` : whole,
		);
	const [start, ...parts] = written.slice(1).split('{{');
	return start + parts.map(resolvePart).join('');
}
