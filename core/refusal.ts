// Many servers refuse with HTTP 200, and say so somewhere in the answer.
import { foldName } from './action';
import { isObject, textOf, type Json, type JsonObject } from './json';

const SUCCESS = /^(?:ok|(?:is|was)?(?:success|successful|succeeded))$/;
const ERROR =
	/^(?:(?:has|is|num|api|field|validation)?(?:err|error|fault|failure|failed)s?(?:code|count|description|details?|messages?|msg|reason|text)?|\w{0,30}usererrors)$/;
const STATUS = /^(?:status|state|result|outcome)$/;
const REFUSED = /^(?:error|fail|failed|failure|declined|denied|refused|rejected|invalid)$/;
const HTTP_REFUSAL = /^status(?:code)? [45]\d\d$/;
const NO_ERROR = /^(?:0*|false|null|none|no|ok|success|no ?errors?)$/;
/** What a record says of earlier calls, or keeps for its owner, is not about this call. */
const ELSEWHERE = /^(?:last|previous|history$|metadata$)/;

/** Frameworks write `has_errors`, `hasErrors` and `HasErrors`. */
const plainName = (name: string): string => foldName(name).replace(/[_-]/g, '');

/** An empty list, a count of 0 and `{"code": 0, "message": ""}` name no error. */
export function namesError(value: Json | undefined): boolean {
	if (typeof value === 'object') return Object.values(value ?? {}).some(namesError);
	return !NO_ERROR.test(foldName(String(value ?? '')));
}

function successFlags(reply: JsonObject): string[] {
	return Object.entries(reply)
		.filter(([name, flag]) => SUCCESS.test(plainName(name)) && typeof flag !== 'object')
		.map(([, flag]) => foldName(String(flag)));
}

export function deniesSuccess(reply: JsonObject): boolean {
	return successFlags(reply).some((flag) => flag === 'false' || flag === '0');
}

/** Whether the answer to a write says, at any depth, that all or a part of it was not done. */
export function carriesRefusal(answer: Json | undefined): boolean {
	if (Array.isArray(answer)) return answer.some(carriesRefusal);
	if (!isObject(answer)) return false;
	if (deniesSuccess(answer)) return true;
	const claimsSuccess = successFlags(answer).includes('true');
	return Object.entries(answer).some(([written, value]) => {
		const name = plainName(written);
		if (ELSEWHERE.test(name)) return false;
		// Beside `ok: true` one line of text is a warning, while a list names the parts that failed.
		if (ERROR.test(name)) return namesError(value) && !(claimsSuccess && textOf(value));
		if (typeof value === 'object') return carriesRefusal(value);
		const word = foldName(String(value));
		return (STATUS.test(name) && REFUSED.test(word)) || HTTP_REFUSAL.test(`${name} ${word}`);
	});
}

/** For text that did not come out as JSON: whether it was meant to. */
export function startsAsJson(text: string): boolean {
	return /^[\s[]*\{\s*["']/.test(text.slice(0, 1000));
}
