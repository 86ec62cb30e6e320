import { HermesError } from '../../../../core/error';
import { isObject, type Json } from '../../../../core/json';

/** Every row is as long as `head`. */
export type Table = { head: string[]; rows: string[][] };
export type Report = { title: string; body: string; table: Table | undefined };

const MAX_CELLS = 200_000;

function cellText(value: Json | undefined): string {
	if (value === undefined || value === null) return '';
	return typeof value === 'string' ? value : JSON.stringify(value);
}

/** The headings are the objects' keys or, with no objects, the first list. */
export function tableOf(given: Json[]): Table | undefined {
	const keys = [...new Set(given.filter(isObject).flatMap((row) => Object.keys(row)))];
	const width = given.reduce<number>(
		(widest, row) => Math.max(widest, Array.isArray(row) ? row.length : Number(!isObject(row))),
		keys.length,
	);
	if (width === 0) return undefined;
	// Before any padding: n rows with a key of their own each make n * n cells.
	if (width * given.length > MAX_CELLS) {
		const message = `data.rows makes ${given.length} rows of ${width} columns. A report holds at most ${MAX_CELLS} cells.`;
		throw new HermesError('INPUT_TOO_LARGE', message);
	}
	const cellsOf = (row: Json): string[] => {
		const values = isObject(row)
			? keys.map((key) => (Object.hasOwn(row, key) ? row[key] : null))
			: [row].flat();
		return Array.from({ length: width }, (_, column) => cellText(values[column]));
	};
	const [head, ...rows] = keys.length === 0 && Array.isArray(given[0]) ? given : [keys, ...given];
	return { head: cellsOf(head), rows: rows.map(cellsOf) };
}
