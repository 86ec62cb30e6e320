import { stringify } from 'csv-stringify/sync';

const FORMULA = /^[\t\r]|^[\s\0]*[-=+@－＝＋＠]/;
const NEGATIVE_NUMBER = /^-[\d.,]*\d(e[-+]?\d+)?%?$/i;

/** The library's escape_formulas would also turn -5 into text. */
function escapeFormula(cell: string): string {
	return FORMULA.test(cell) && !NEGATIVE_NUMBER.test(cell) ? `'${cell}` : cell;
}

/** Gives CSV in which a spreadsheet takes no cell for a formula. */
export function csvOf(rows: string[][]): string {
	return stringify(
		rows.map((row) => row.map(escapeFormula)),
		// Some spreadsheets also split at a semicolon or a tab.
		{ record_delimiter: 'windows', quoted_match: /[;\t\r\n]/ },
	);
}
