// How a rule reads a text or a number, in its rows, in CEL and in a limit.

/** Capitals in any script, normal forms, outer spaces and characters that cannot be seen make no difference. */
export function foldText(text: string): string {
	if (/^[ -~]*$/.test(text)) return text.trim().toLowerCase();
	// Through the capitals, so that ß is ss and ı is i. The lower case of İ keeps a dot of its own.
	return text
		.replace(/\p{Default_Ignorable_Code_Point}/gu, '')
		.normalize('NFKC')
		.toLowerCase()
		.toUpperCase()
		.toLowerCase()
		.replaceAll('ς', 'σ')
		.replaceAll('i\u0307', 'i')
		.normalize('NFKC')
		.trim();
}

/** A number holds this many digits exactly. */
const MOST_DIGITS = 15;

/** A number, or plain decimal text as payment APIs write amounts. `1,200`, `5e1` and `007` are neither. */
export function numberIn(value: unknown): number | undefined {
	if (typeof value === 'number') {
		if (!Number.isFinite(value)) return undefined;
		// An expression makes 0.19999999999999998 of 0.3 minus 0.1.
		return Number.isInteger(value) ? value : Number(value.toPrecision(MOST_DIGITS));
	}
	if (typeof value !== 'string') return undefined;
	const [, whole, fraction = ''] = /^[+-]?(0|[1-9]\d*)(?:\.(\d+))?$/.exec(value.trim()) ?? [];
	const digits = whole && whole.length + fraction.replace(/(?<!0)0+$/, '').length;
	return digits && digits <= MOST_DIGITS ? Number(value) : undefined;
}

/** A folded text without its spaces, if it is an account number. Banks print those in groups. */
export function plainAccount(text: string): string {
	if (!text.includes(' ')) return text;
	const joined = text.replaceAll(' ', '');
	return /^(?:[a-z]{2}\d{2}[a-z\d]{8,30}|\d[\d-]{5,33})$/.test(joined) ? joined : text;
}
