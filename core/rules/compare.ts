import { addressesIn, asAddressPart, entriesIn, plainRecipient } from '../addresses';
import type { Json } from '../json';
import { resolvedPath } from '../url';
import { foldText, numberIn, plainAccount } from './values';

/** What is wrong with a value that gives no answer, as in "is missing". */
export type Flaw = string;

/**
 * Tests one value of a field. A text can hold several things, such as addresses: with `needsAll` each
 * of them must fit, and otherwise any one.
 */
export type Comparison = (value: string | number | boolean, needsAll: boolean) => boolean | Flaw;

export function bySize(fits: (size: number, bound: number) => boolean) {
	return (wanted: Json): Comparison | undefined => {
		const bound = numberIn(wanted);
		if (bound === undefined) return undefined;
		return (value) => {
			const size = numberIn(value);
			return size === undefined ? 'is not a plain number' : fits(size, bound);
		};
	};
}

type Fits = (text: string, wanted: string) => boolean;

function fitsText(fits: Fits, written: string): (text: string, needsAll: boolean) => boolean {
	const wanted = foldText(plainRecipient(written.trim()));
	const fitsWhole = (text: string): boolean => fits(foldText(plainRecipient(text.trim())), wanted);
	const address = asAddressPart(written);
	if (address) {
		const isSearch = fits(`<${address}>`, address);
		// "Ends with ours.example" must not let yours.example through.
		const isDomain = !isSearch && /^[^.@][^@]*$/.test(address);
		const fitsExactly = (entry: string): boolean =>
			isDomain && entry.endsWith(address)
				? [`@${address}`, `.${address}`].some((end) => entry.endsWith(end)) && fits(entry, address)
				: fits(entry, address);
		return (text, needsAll) => {
			const found = addressesIn(text);
			if (found.length === 0) return fitsWhole(text);
			if (!needsAll) return fitsWhole(text) || found.some((entry) => fits(entry, address));
			return [...found, ...(isSearch ? [] : entriesIn(text))].every(fitsExactly);
		};
	}
	if (!wanted.startsWith('/')) return fitsWhole;
	// A server may take admin/users or /orders/../admin/users for /admin/users.
	return (text, needsAll) => {
		const path = resolvedPath(text);
		const fitsPath = fitsWhole(path) || fitsWhole(`${path}/`);
		const isRewritten = /(?:^|[/\\])\.\.|%2e/i.test(text);
		return needsAll ? fitsWhole(text) && (fitsPath || !isRewritten) : fitsWhole(text) || fitsPath;
	};
}

export function byText(fits: Fits) {
	return (wanted: Json): Comparison | undefined => {
		if (typeof wanted === 'object') return undefined;
		const test = fitsText(fits, String(wanted));
		return (value, needsAll) =>
			typeof value === 'boolean' ? 'is not text' : test(String(value), needsAll);
	};
}

export function among(choices: Json[]): Comparison | undefined {
	if (choices.some((choice) => typeof choice === 'object')) return undefined;
	const tests = choices.map((choice) =>
		fitsText((text, wanted) => plainAccount(text) === plainAccount(wanted), String(choice)),
	);
	const numbers = choices.flatMap((choice) => numberIn(choice) ?? []);
	const wantsSwitch = choices.some((choice) => /^\s*(?:true|false)\s*$/i.test(String(choice)));
	const isChoice = (text: string, needsAll: boolean): boolean =>
		tests.some((test) => test(text, needsAll));
	const exact = new Set(choices);
	return (value, needsAll) => {
		if (exact.has(value)) return true;
		const text = String(value);
		if (isChoice(text, needsAll) || numbers.includes(numberIn(value) ?? NaN)) return true;
		// Each address of a text may be another of the choices.
		const entries = needsAll && text.includes('@') ? entriesIn(text) : [];
		if (
			entries.length > 1 &&
			[...entries, ...addressesIn(text)].every((one) => isChoice(one, true))
		)
			return true;
		if (typeof value === 'number' && numbers.length === 0) return 'is a number, not text';
		// A service may well read "5e1" as 50, "1,200" as either of two numbers, and "yes" as true.
		const mayBeNumber =
			numbers.includes(Number(text.trim() || NaN)) || /^[\d.+-]+,[\d.,]+$/.test(text.trim());
		if (numbers.length > 0 && mayBeNumber) return 'is not a plain number';
		if (wantsSwitch === (typeof value === 'boolean')) return false;
		return wantsSwitch ? 'is neither true nor false' : 'is not text';
	};
}
