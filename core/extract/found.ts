import { tighten } from '../envelope';
import { HermesError } from '../error';
import { canonicalJson, type JsonObject } from '../json';
import { checkValue } from '../limits';

export type Found = {
	/** Unvalidated actions; a list's entry that is none has its refusal here. Empty for plain data. */
	drafts: Array<JsonObject | HermesError>;
	/** What plain data says about an action that fallbacks may make from it. */
	leftOver?: JsonObject;
	isList?: boolean;
	/** It is the proposal of an earlier Hermes node. */
	isChained?: boolean;
	/** It was in text that may be no agent's, such as the body of an email. */
	isIncidental?: boolean;
};
export type Reading = Found | HermesError;

export function noActionFound(why: string): HermesError {
	return new HermesError('NO_ACTION_FOUND', `No action found: ${why}.`);
}

export function isEmptyHanded(reading: Reading): boolean {
	return reading instanceof HermesError && reading.code === 'NO_ACTION_FOUND';
}

export function isFaulty(reading: Reading): boolean {
	return reading instanceof HermesError && reading.code !== 'NO_ACTION_FOUND';
}

export function hasDrafts(reading: Reading): reading is Found & { drafts: { 0: object } } {
	return !(reading instanceof HermesError) && reading.drafts.length > 0;
}

/** A flag that is written around an action holds for it too, if it is stricter. */
export function tightenAll(found: Found, wrapper: JsonObject): Found {
	const drafts = found.drafts.map((draft) =>
		draft instanceof HermesError ? draft : tighten(draft, wrapper),
	);
	return { ...found, drafts };
}

/** The one reading that several places agree on. `placeOf` names a place in a refusal. */
export function agree(readings: Reading[], placeOf: (index: number) => string): Reading {
	const [first, ...others] = readings.filter(hasDrafts);
	const fault =
		readings.find(isFaulty) ?? (others.length > 0 ? checkValue(first.drafts, 0) : undefined);
	if (fault) return fault;
	const leftOver = readings.reduce<JsonObject>((all, reading) => {
		const more = (reading as Found).leftOver;
		return more ? tighten({ ...all, ...more }, all) : all;
	}, {});
	if (!first) return readings.find(isEmptyHanded) ?? { drafts: [], leftOver };
	const spelling = others.length > 0 && canonicalJson(first.drafts);
	const rival = others.find(
		({ drafts }) => checkValue(drafts, 0) ?? canonicalJson(drafts) !== spelling,
	);
	if (!rival) return tightenAll(first, leftOver);
	const places = [first, rival].map((reading) => placeOf(readings.indexOf(reading)));
	const message = `The input holds two different actions, at ${places.join(' and ')}. Give one, or a list.`;
	return new HermesError('AMBIGUOUS_INPUT', message, { places });
}
