import { stringify } from 'csv-stringify/sync';
import { invalidData } from '../service';
import type { Report } from './table';

const FORMULA = /^[\t\r]|^[\s\0]*[-=+@－＝＋＠]/;
const NEGATIVE_NUMBER = /^-[\d.,]*\d(e[-+]?\d+)?%?$/i;

/** The library's escape_formulas would also turn -5 into text. */
function defuse(cell: string): string {
	return FORMULA.test(cell) && !NEGATIVE_NUMBER.test(cell) ? `'${cell}` : cell;
}

export function toCsv({ table }: Report): string {
	if (!table) throw invalidData('A CSV report needs data.rows.');
	const rows = table.head.some(Boolean) ? [table.head, ...table.rows] : table.rows;
	return stringify(
		rows.map((row) => row.map(defuse)),
		// Some spreadsheets also split at a semicolon or a tab.
		{ record_delimiter: 'windows', quoted_match: /[;\t\r\n]/ },
	);
}
