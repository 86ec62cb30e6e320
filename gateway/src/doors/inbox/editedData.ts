import { HermesError } from '../../../../core/error';
import { canonicalJson, isObject, type Json, type JsonObject } from '../../../../core/json';
import { checkLength } from '../../../../core/limits';
import { numberIn } from '../../../../core/rules/values';
import { lineBreakOf, withoutMarkers } from '../words/visible';
import { shownFields, type Field } from './fields';
import { typedText } from './form';
import { typedNumber, withDecimalPoint } from './typedNumber';

/** What the field's control holds: what was typed, else what the agent wrote. */
export function textIn(form: JsonObject, { name, text }: Field): string {
	return form[name] === undefined ? text : withoutMarkers(typedText(form[name]));
}

export function isRemoved(form: JsonObject, { name, isListEntry }: Field): boolean {
	return isListEntry && form[`remove-${name}`] !== undefined;
}

function editedValue(form: JsonObject, field: Field): Json {
	const { value, label, children } = field;
	if (Array.isArray(value))
		return children.filter((one) => !isRemoved(form, one)).map((one) => editedValue(form, one));
	if (typeof value === 'object' && value !== null) return editedObject(form, children);
	const text = textIn(form, field);
	if (text === field.text) return value;
	if (typeof value === 'string' && value.includes('\n'))
		return text.replaceAll('\n', lineBreakOf(value));
	if (typeof value === 'number') return typedNumber(text.trim(), `"${label}"`);
	// Many APIs take an amount as text, such as "12.50".
	if (typeof value === 'string' && value.includes('.') && numberIn(value) !== undefined)
		return withDecimalPoint(text.trim(), `"${label}"`);
	// Enter at the end of an address or a subject is a habit, not a wish for a second line.
	if (typeof value !== 'boolean') return text.replace(/(?<!\n)\n+$/, '');
	if (text === 'true' || text === 'false') return text === 'true';
	throw new HermesError('VALIDATION_ERROR', `"${label}" must be yes or no.`);
}

function editedObject(form: JsonObject, fields: Field[]): JsonObject {
	return Object.fromEntries(fields.map((field) => [field.label, editedValue(form, field)]));
}

/** Each value keeps its type, and one that was not touched is the stored value itself. */
export function editedData(data: JsonObject, form: JsonObject): JsonObject {
	const edited = editedObject(form, shownFields(data));
	const tooLong = checkLength(JSON.stringify(edited));
	if (tooLong) throw tooLong;
	return edited;
}

const isSame = (one: Json | undefined, other: Json | undefined): boolean =>
	canonicalJson(one) === canonicalJson(other);

/** Entries are known by their value, since a removal moves all that follow it. */
function mergedList(shown: Json[], mine: Json[], current: Json[]): Json[] {
	const within = (list: Json[]): ((entry: Json) => boolean) => {
		const entries = new Set(list.map(canonicalJson));
		return (entry) => entries.has(canonicalJson(entry));
	};
	const [isMine, wasShown, isCurrent] = [mine, shown, current].map(within);
	return [
		...current.filter((entry) => isMine(entry) || !wasShown(entry)),
		...mine.filter((entry) => !wasShown(entry) && !isCurrent(entry)),
	];
}

/** The current version, with the changes that lead from `shown` to `mine`. */
export function withMyChanges(
	shown: Json | undefined,
	mine: Json | undefined,
	current: Json | undefined,
): Json | undefined {
	if (isSame(shown, mine)) return current;
	if (isSame(shown, current)) return mine;
	if (Array.isArray(shown) && Array.isArray(mine) && Array.isArray(current))
		return mergedList(shown, mine, current);
	if (!isObject(shown) || !isObject(mine) || !isObject(current)) return mine;
	return Object.fromEntries(
		Object.entries(current).map(([key, value]) => [
			key,
			Object.hasOwn(mine, key) && Object.hasOwn(shown, key)
				? withMyChanges(shown[key], mine[key], value)
				: value,
		]),
	);
}
