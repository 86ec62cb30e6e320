// The values of an action that a person's approval can make known.
import { plainRecipient } from '../../../core/addresses';
import { canonicalJson, leavesOf, sha256, type Json } from '../../../core/json';
import { identityOf } from '../../../core/repeats';
import { valueOf, type KnownField, type Subject } from '../../../core/rules/subject';
import { foldText, plainAccount } from '../../../core/rules/values';
import { snakeCase } from '../../../core/text';
import type { Indexed } from './indexes';

export type KnownValue = {
	id: string;
	/** Shared by the values of one field for one owner, such as a supplier's accounts. */
	owner_key: string;
	environment: string;
	route: string;
	field: string;
	per: string | null;
	/** The value of `per`, as it was written. */
	owner: string | null;
	value: string;
};

const LONGEST_VALUE = 320;
export const MOST_VALUES = 100;
const ACCOUNT = /(?:^|_)(?:iban|account|acct)(?:_(?:number|no|nr|id))?$/;
const PAYEES = ['supplier', 'vendor', 'payee', 'beneficiary', 'creditor', 'employee', 'customer'];

export const isAccountField = (field: string): boolean => ACCOUNT.test(snakeCase(field));

/** A letter that only looks like another leads to another mailbox, so an address is not folded. */
function plainValue(value: Json): string {
	const text = typeof value === 'object' ? '' : plainRecipient(String(value).trim());
	if (text.length > LONGEST_VALUE) return '';
	return /@|:\/\//.test(text) ? text.toLowerCase() : plainAccount(foldText(text));
}

/** Each entry of the field. One that cannot be read has an empty value, and is never known. */
export function valuesOf(
	route: string,
	subject: Subject,
	{ field, per }: KnownField,
): KnownValue[] {
	const { environment = '' } = subject;
	const owner = per ? (valueOf(per, subject) ?? null) : null;
	const identity = identityOf(owner);
	const owner_key = sha256(canonicalJson([environment, route, field, per, identity])).slice(0, 32);
	const entries = [valueOf(field, subject) ?? null].flat();
	return (entries.length > MOST_VALUES ? [null] : entries).map((entry) => {
		const value = per && !identity ? '' : plainValue(entry);
		const written = typeof owner === 'object' ? identity : String(owner);
		return {
			id: sha256(owner_key + value).slice(0, 32),
			...{ owner_key, environment, route, field, per: per ?? null, value },
			owner: per ? written.slice(0, LONGEST_VALUE).toWellFormed() : null,
		};
	});
}

/** The fields that are tracked with no rule: the recipients, and each account for the payee that the action names. */
function accountsAndRecipients({ data = {} }: Subject): KnownField[] {
	const fields = leavesOf(data).map(({ path }) => path.join('.'));
	const [per] = PAYEES.flatMap((payee) =>
		fields.filter((field) => new RegExp(`(?:^|_)${payee}(?:_name|_id)?$`).test(snakeCase(field))),
	);
	return [
		...fields.filter(isAccountField).map((field) => ({ field, per })),
		{ field: 'recipients' },
	];
}

/** All of the action's values that the indexes keep track of. */
export function trackedValues(indexes: Indexed[], route: string, subject: Subject): KnownValue[] {
	const values = indexes
		.filter(({ kind }) => kind === 'known')
		.flatMap(({ fields: [field, per] }) =>
			field ? { field, per } : accountsAndRecipients(subject),
		)
		.flatMap((one) => valuesOf(route, subject, one))
		.filter(({ value }) => value);
	return [...new Map(values.map((one) => [one.id, one])).values()].slice(0, MOST_VALUES);
}
