import envelopeSchema from '../schemas/action.json';
import { foldName, SAFETY_LEVELS, type HermesAction, REPEAT_EFFECTS } from './action';
import { HermesError, invalidData } from './error';
import { parseJson } from './extract/parse';
import { isObject, type Json, type JsonObject } from './json';
import { checkLength, checkPaths, checkValue } from './limits';
import { foldText } from './rules/values';
import { shippedSchema, validationError } from './schema';
import { lettersOf } from './text';

const FIELDS = Object.keys(envelopeSchema.properties);
const FIELD_BY_LETTERS = new Map(FIELDS.map((name) => [lettersOf(name), name]));
const FOLDED = ['target_service', 'operation', 'approval_status', 'safety_level', 'on_repeat'];
const FLAGS = ['requires_approval', 'dry_run'];
const IDS = ['approval_id', 'idempotency_key', 'correlation_id'];
const validateEnvelope = shippedSchema(envelopeSchema);

function tidyField(name: string, value: Json | undefined): Json | undefined {
	if (typeof value === 'number' && IDS.includes(name)) return String(value);
	if (typeof value !== 'string') return value ?? undefined;
	const folded = foldName(value);
	if (folded === '') return undefined;
	if (FLAGS.includes(name) && ['true', 'false'].includes(folded)) return folded === 'true';
	return FOLDED.includes(name) ? folded : value.trim();
}

/** The envelope's own fields, with blanks left out and flags and enums read from text. */
export function tidyDraft(source: JsonObject): JsonObject {
	const draft: JsonObject = {};
	let respelled: JsonObject | undefined;
	for (const key of Object.keys(source)) {
		// Dropping a "dryRun" or a "Requires Approval" would loosen the action.
		const name = FIELDS.includes(key) ? key : FIELD_BY_LETTERS.get(lettersOf(key));
		const value = name && tidyField(name, source[key]);
		if (name === undefined || value === undefined) continue;
		if (name === key) draft[name] = value;
		else respelled = tighten({ ...respelled, [name]: value }, respelled ?? {});
	}
	return respelled ? tighten({ ...respelled, ...draft }, respelled) : draft;
}

/** Takes over from `other` only what makes a decision stricter. Both are tidy drafts. */
export function tighten(draft: JsonObject, other: JsonObject): JsonObject {
	const tightened = { ...draft };
	const rank = (level: unknown): number => SAFETY_LEVELS.findIndex((known) => known === level);
	for (const flag of FLAGS) {
		// An unreadable flag is carried over too, so that it is refused and not taken as off.
		if (other[flag] !== undefined && other[flag] !== false) tightened[flag] = other[flag];
	}
	const isReadable = draft.safety_level === undefined || rank(draft.safety_level) >= 0;
	if (isReadable && rank(other.safety_level) > rank(draft.safety_level)) {
		tightened.safety_level = other.safety_level;
	}
	if (other.on_repeat !== undefined) {
		const effects: unknown[] = [other.on_repeat, draft.on_repeat];
		tightened.on_repeat =
			REPEAT_EFFECTS.findLast((known) => effects.includes(known)) ?? other.on_repeat;
		// The draft's own window goes, or it could shrink the check for repeats to one second.
		delete tightened.repeat_within;
		if (other.repeat_within !== undefined) tightened.repeat_within = other.repeat_within;
	}
	if (other.approval_status === 'rejected') tightened.approval_status = 'rejected';
	return tightened;
}

/** Our own reader keeps a long id as text, so one that is a number has been through n8n or another parser. */
const mayBeRounded = (value: unknown): boolean =>
	typeof value === 'number' && Math.abs(value) > 2 ** 53 && Math.abs(value) < 2 ** 64;

/** A rule would read `amount`, and a service that ignores case might take `Amount`. A rounded id names another record. */
function checkFields(value: Json | undefined, path: string): HermesError | undefined {
	if (mayBeRounded(value))
		return invalidData(
			`${path} has too many digits for a number, and may have been rounded. Write it as text, in quotes.`,
		);
	if (typeof value !== 'object' || value === null) return undefined;
	const names = Array.isArray(value) ? undefined : new Map<string, string>();
	for (const [name, entry] of Object.entries(value)) {
		const other = names?.get(foldText(name));
		if (other !== undefined)
			return invalidData(
				`${path} gives one field twice, as "${other}" and as "${name}". Keep one.`,
			);
		names?.set(foldText(name), name);
		const fault = checkFields(entry, `${path}.${name}`);
		if (fault) return fault;
	}
	return undefined;
}

/** Checks the envelope, and gives a copy that shares nothing with its source. */
export function readAction(source: unknown): HermesAction | HermesError {
	if (!isObject(source)) return invalidData('An action must be a JSON object.');
	const draft = tidyDraft(source);
	draft.data ??= {};
	for (const name of ['data', 'metadata']) {
		const value = draft[name];
		if (typeof value !== 'string' || !value.startsWith('{')) continue;
		const parsed = parseJson(value, name, true);
		if (parsed instanceof HermesError) return parsed;
		draft[name] = parsed;
	}
	const unfit = checkValue(draft);
	if (unfit) return unfit;
	const text = JSON.stringify(draft);
	const action = JSON.parse(text) as HermesAction;
	const tooLarge = checkLength(text) ?? checkPaths(action);
	if (tooLarge) return tooLarge;
	const faults = validateEnvelope(action, '');
	const code = faults.some((fault) => fault.keyword === 'required')
		? 'MISSING_REQUIRED_FIELD'
		: 'VALIDATION_ERROR';
	return validationError(faults, {}, code) ?? checkFields(action.data, 'data') ?? action;
}
