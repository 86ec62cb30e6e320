import { invalidData } from '../../../../core/error';
import { numberIn } from '../../../../core/rules/values';

/** A thousand in one country, and one in the next. */
const IN_DOUBT = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const GROUPED = /^([+-]?[1-9]\d{0,2}([., '’\u00a0\u202f])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;

/** Takes `50,00` for `50.00`, and asks about `1.000`. Other text stays as it is. */
export function withDecimalPoint(text: string, label: string): string {
	if (!IN_DOUBT.test(text)) return text.replace(/^([+-]?\d+),(\d+)$/, '$1.$2');
	const [large, small] = [text.replace(/[.,]/, ''), asTyped(Number(text.replace(',', '.')))];
	const question = `${label}: does ${text} mean ${large} or ${small}? Write the one that you mean.`;
	throw invalidData(question);
}

/** Throws unless the text is a number that can be read in only one way. */
export function typedNumber(text: string, label: string): number {
	const pointed = withDecimalPoint(text, label);
	const [, whole, mark, fraction = '0'] = GROUPED.exec(text) ?? [];
	const number = numberIn(whole ? `${whole.replaceAll(mark, '')}.${fraction}` : pointed);
	if (number !== undefined) return number;
	throw invalidData(`${label} must be a plain number, such as 1000 or 49.5.`);
}

/** A number as the form takes it back with no question. */
export function asTyped(number: number): string {
	const text = number.toLocaleString('en', { useGrouping: false, maximumFractionDigits: 20 });
	return IN_DOUBT.test(text) ? `${text}0` : text;
}
