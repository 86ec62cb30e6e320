import { HermesError, invalidData, messageOf } from '../error';
import { canonicalJson, isObject, type Json, type JsonObject } from '../json';

/**
 * The ways in which a rule may take one field, the likeliest first. Each is a list of values that the
 * rule is tried on: `to` is one list of addresses, or else each address by itself.
 */
type Shapes = Json[][];

/** What a service will really send, in the field names of `data`. Equal requests have equal forms. */
export type PlainForm = {
	data: JsonObject;
	/** Every address or number that it reaches. Left out where the gateway cannot know. */
	recipients?: string[];
	shapes?: Record<string, Shapes>;
	/** Its addresses and numbers are as `plainRecipient` gives them. */
	hasAddresses?: boolean;
	/** What a lenient server may take some of the fields for. */
	mayPassFor?: JsonObject;
	/** Where some fields are not sent: the others, as they were written. */
	written?: JsonObject;
};

/** Without the fields that are left empty, since nothing is sent for them. */
export function withoutEmpty(fields: JsonObject): JsonObject {
	const isEmpty = (value: Json | undefined): boolean =>
		[value ?? []].flat().length === 0 || value === '';
	return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}

export function listOrEach(addresses: string[]): Shapes {
	return [[addresses], addresses];
}

function mapValues(value: Json, change: (value: Json) => Json): Json {
	if (Array.isArray(value)) return value.map((entry) => mapValues(entry, change));
	if (!isObject(value)) return change(value);
	return Object.fromEntries(
		Object.entries(value).map(([name, entry]) => [name, mapValues(entry ?? null, change)]),
	);
}

function typed(value: Json): Json {
	if (value === 'true' || value === 'false') return value === 'true';
	return Number.isFinite(Number(value)) && String(Number(value)) === value ? Number(value) : value;
}

/** For what is sent as text, where 7 and "7" are one request. */
export function numbersOrText(value: Json): Shapes {
	return [[mapValues(value, typed)], [mapValues(value, (entry) => String(entry ?? ''))], [value]];
}

/** The fields whose plain form a person would not take for what the agent wrote. */
export function respeltFields(written: JsonObject, { data }: PlainForm): JsonObject {
	const gist = (value: Json | undefined): string => canonicalJson([value ?? []].flat());
	return Object.fromEntries(
		Object.entries(data).filter(([name, value]) => gist(value) !== gist(written[name])),
	);
}

/** The plain form of an action that reaches nobody. */
export function reachingNobody(data: JsonObject): PlainForm {
	return { data, recipients: [] };
}

/** An error for data that `read` cannot read. With no `read`, the data is sent as written. */
export function formBy(
	read: ((data: JsonObject) => PlainForm) | undefined,
	data: JsonObject,
): PlainForm | HermesError {
	try {
		return read?.(data) ?? { data };
	} catch (error) {
		return error instanceof HermesError
			? error
			: invalidData(`data cannot be read: ${messageOf(error)}`);
	}
}
