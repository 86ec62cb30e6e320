import { FORMATS, type Format } from './formats';

export type Marker = { format: Format; opens: boolean; text: string; start: number; end: number };
/** Gives the first marker, or the first start of JSON, at or after a position. */
type Finder = (text: string, from: number) => Marker | { start: number } | undefined;
type MarkerFinder = (text: string, from: number) => Marker | undefined;

const JSON_STARTS = [
	/\{\s*(?:["'“‘\\}]|\/[/*]?|\w+\s*(?::|$)|$)/,
	/\[\s*(?:[{[(\]"'\\\d-]|\/[/*]?|(?:null|none|true|false)\b|[\w.]+\(\s*\w+\s*=|$)/,
	// A Python call with an object in it, a tuple of objects, and JSON that is encoded as a string.
	/\b\w{1,64}\((?:\w{1,64}=[^\s,()]{1,20}, ?){0,5}\w{1,64}=\{["']/,
	/(?<![^\n])\((?=\s*\{)/,
	/"(?=[[{](?:\s|\\n|\{){0,40}\\)/,
];

function finderOf(formats: Format[], others: RegExp[] = []): Finder {
	const edges = formats.flatMap((format) =>
		[format.opens, format.closes ?? []].flat().map(({ source }, index) => ({
			format,
			opens: index === 0,
			source,
			here: new RegExp(source, 'iy'),
		})),
	);
	const anywhere = new RegExp([...edges, ...others].map(({ source }) => source).join('|'), 'gi');
	return (text, from) => {
		anywhere.lastIndex = from;
		const found = anywhere.exec(text);
		if (!found) return undefined;
		const { index: start, 0: written } = found;
		const edge = edges.find(({ here }) => ((here.lastIndex = start), here.test(text)));
		if (!edge) return { start };
		return {
			format: edge.format,
			opens: edge.opens,
			text: written,
			start,
			end: start + written.length,
		};
	};
}

const isReasoning = ({ kind }: Format): boolean => kind === 'reasoning' || kind === 'channel';
export const findToken = finderOf(FORMATS, JSON_STARTS);
const findReasoning = finderOf(
	FORMATS.filter((format) => isReasoning(format) && format.closes),
) as MarkerFinder;
export const findArgument = finderOf(
	FORMATS.filter(({ kind }) => kind === 'argument'),
) as MarkerFinder;

/** A marker's name without its signs, which it shares with the marker that closes it. */
function stemOf({ text }: Marker): string {
	return text.toLowerCase().replace(/ .*|begin|start|open|end|stop|close|[^a-z]/g, '');
}

/** Where the reasoning that `opening` starts is over, or -1. Reasoning can hold more reasoning. */
export function endOfReasoning(text: string, opening: Marker): number {
	if (!opening.format.closes) return opening.end;
	const [own, inner] = [stemOf(opening), new Set<string>()];
	for (let at = findReasoning(text, opening.end); at; at = findReasoning(text, at.end)) {
		if (at.format !== opening.format) continue;
		const stem = stemOf(at);
		if (at.opens) inner.add(stem);
		else if (stem === own || !inner.delete(stem)) return at.end;
	}
	return -1;
}

/**
 * Where reasoning that no marker opened is over, or -1. It is asked after broken JSON, where a
 * marker could be inside a string, so only one that ends a line or is a model's own token counts.
 */
export function endOfUnopenedReasoning(text: string, from: number): number {
	for (let at = findReasoning(text, from); at; at = findReasoning(text, at.end)) {
		const endsLine = /^[\r\n]/.test(text.charAt(at.end));
		if (!at.opens && (endsLine || /[|◁]|^assistant/.test(at.text))) return at.end;
	}
	return -1;
}
