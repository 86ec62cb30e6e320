// How a row reads a field of an action.
import { recipientsIn } from '../addresses';
import type { Json, JsonObject } from '../json';
import { foldText } from './values';

/** A field whose values can become known, by themselves or for each value of `per`. */
export type KnownField = { field: string; per?: string };

/** By `knownName`, whether each entry of the field is known. */
export type KnownAnswers = Record<string, boolean[]>;

export const knownName = ({ field, per }: KnownField): string =>
	per ? `${field} per ${per}` : field;

/** An action as rows see it. A field is in `data`, unless its name starts with another of these. */
export type Subject = {
	/** What will be sent. Left out if that cannot be told. */
	data?: JsonObject;
	/** Left out where no service says whom the action reaches. */
	recipients?: string[];
	context?: JsonObject;
	/** A fact is null if it could not be looked up. */
	facts?: JsonObject;
	/** The gateway's only: the name and the environment of the key. */
	requester?: string;
	environment?: string;
	/** Left out where no gateway has been asked. */
	known?: KnownAnswers;
};

export const UNREADABLE = Symbol('unreadable');
export type Found = Json | undefined | typeof UNREADABLE | Found[];

export function isEmpty(value: Found): boolean {
	if (typeof value === 'string') return foldText(value) === '';
	return typeof value === 'object' ? Object.keys(value ?? {}).length === 0 : value === undefined;
}

/** A step through a list gives a list, with a value for each entry. */
function below(value: Found, key: string): Found {
	if (typeof value !== 'object' || value === null) return value === UNREADABLE ? value : undefined;
	if (Array.isArray(value) && !/^\d+$/.test(key)) return value.map((entry) => below(entry, key));
	if (Object.hasOwn(value, key)) return (value as JsonObject)[key];
	// Some services would take Amount for amount, and others would not.
	return Object.keys(value).some((name) => foldText(name) === foldText(key))
		? UNREADABLE
		: undefined;
}

const recipientsFound = new WeakMap<JsonObject, string[]>();

export function recipientsOf({ data, recipients }: Subject): string[] | undefined {
	if (recipients || !data) return recipients;
	if (!recipientsFound.has(data)) recipientsFound.set(data, recipientsIn(data));
	return recipientsFound.get(data);
}

export function readerOf(field: string): (subject: Subject) => Found {
	const [first, ...rest] = field.split(/[.[\]]+/).filter(Boolean);
	const root = rest.length > 0 ? first : undefined;
	if (field === 'recipients') return (subject) => recipientsOf(subject) ?? UNREADABLE;
	if (root === 'context') return ({ context }) => rest.reduce<Found>(below, context);
	if (root === 'facts')
		return ({ facts }) =>
			!facts || facts[rest[0]] === null ? UNREADABLE : rest.reduce<Found>(below, facts);
	const path = root === 'data' ? rest : [first, ...rest];
	const inData = ({ data }: Subject): Found => path.reduce<Found>(below, data ?? UNREADABLE);
	const isOfKey = field === 'requester' || field === 'environment';
	return isOfKey ? (subject) => subject[field] ?? inData(subject) : inData;
}

/** The value of a field, as a row would read it. Nothing if it is missing or cannot be read. */
export function valueOf(field: string, subject: Subject): Json | undefined {
	const found = readerOf(field)(subject);
	return [found].flat().includes(UNREADABLE) ? undefined : (found as Json | undefined);
}
