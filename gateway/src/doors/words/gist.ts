import { leavesOf, type JsonObject, type Leaf } from '../../../../core/json';
import { valuesIn } from '../../platform/searchText';

/** What tells one action from another at a glance, the most telling first. */
const TELLING = [
	/amount|total|price|sum$/i,
	/^to$|recipient|email|phone|customer/i,
	/order|invoice|subject|title|name/i,
];
const SHOWN = 4;

export const clipped = (text: string, longest: number): string =>
	text.length > longest ? `${text.slice(0, longest).toWellFormed()}…` : text;

/** The amount, the recipient and the like, in a line. Nothing can be approved from it. */
export function gistOfData(data: JsonObject): string {
	const rank = ({ path }: Leaf): number =>
		TELLING.findIndex((name) => name.test(path.at(-1) ?? '')) + 1 || Infinity;
	return leavesOf(data)
		.map((leaf) => ({
			name: leaf.path.at(-1) ?? '',
			rank: rank(leaf),
			text: valuesIn(leaf.value).slice(0, 10).join(', '),
		}))
		.filter(({ text }) => text !== '')
		.sort((one, other) => (one.rank === other.rank ? 0 : one.rank - other.rank))
		.slice(0, SHOWN)
		.map(({ name, text }) => `${name.slice(0, 30)}: ${clipped(text, 60)}`)
		.join(' · ')
		.replace(/\s+/g, ' ')
		.toWellFormed();
}
