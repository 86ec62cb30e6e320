// A comment can explain a value, or stand for values that the model did not write.

/** Words that admit to an omission, wherever the comment stands. */
const ADMITS =
	/^\W*?(?:\.\.\.|…)|^\W*(?:and |plus )?\d[\d,]* (?:more|other|additional|further|remaining)\b|\b(?:omitted|truncated|elided|brevity|placeholder|and so on|fill in|goe?s? here)\b|\b(?:more|other|additional|further|remaining|rest of(?: the)?) (?:\w+ )?(?:rows|items|entries|fields|records|lines|recipients)\b/i;
/** Words that suggest one only if the comment stands where a next entry would. */
const HINTS = /\.\.\.|…|\b(?:more|rest|remaining|others?|etc|here|continues?|repeat|todo)\b/i;
const NOTHING = /^\W*(?:none|empty|nothing|no \w+)(?: needed| required)?\W*$/i;

type Comment = {
	text: string;
	/** The last character before it that is no space or comment, and the first one after it. */
	before: string;
	after: string;
	startsLine: boolean;
};

export function isOmission({ text, before, after, startsLine }: Comment): boolean {
	const words = text.slice(2, 200);
	if (ADMITS.test(words)) return true;
	if (!/[\]})]/.test(after)) return false;
	if (/[[{(]/.test(before)) return !NOTHING.test(words);
	// At the end of a line, it is about that line's value.
	const isAboutValue = !startsLine && text.startsWith('//');
	if (before === ',' && after !== '}' && !isAboutValue) return true;
	return (before === ',' || !isAboutValue) && HINTS.test(words);
}
