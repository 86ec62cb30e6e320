import { foldName } from '../../../core/action';
import { now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { audit } from './audit/entries';
import { changeRow, insertRow } from './rows';

/** What is known of an approver beyond their ways in. Someone with no row is a plain approver. */
export type Person = {
	/** The folded name. */
	id: string;
	name: string;
	is_admin: 0 | 1;
	/** A JSON list of the groups that the People page has put them in. */
	group_names: string;
	email: string | null;
	seen_at: number | null;
};

export function listPeople(reader: Reader): Promise<Person[]> {
	return reader.all<Person>('SELECT * FROM people ORDER BY id');
}

export function findPerson(reader: Reader, name: string): Promise<Person | undefined> {
	return first<Person>(reader, 'SELECT * FROM people WHERE id = ?', foldName(name));
}

export const groupsOf = ({ group_names }: Person): string[] => JSON.parse(group_names) as string[];

export async function storePerson(
	tx: Transaction,
	name: string,
	changes: Partial<Person>,
): Promise<void> {
	const person: Person = {
		id: foldName(name),
		name,
		is_admin: 0,
		group_names: '[]',
		email: null,
		seen_at: null,
	};
	await insertRow(tx, 'people', person);
	await changeRow(tx, 'people', person, {}, changes);
}

export async function changePerson(
	tx: Transaction,
	actor: string,
	name: string,
	changes: Partial<Pick<Person, 'is_admin' | 'group_names' | 'email'>>,
): Promise<void> {
	await storePerson(tx, name, changes);
	audit(tx, {
		type: 'approver.changed',
		actor,
		requester: name,
		facts: { is_admin: changes.is_admin },
		payload: changes,
	});
}

export function markPersonSeen(tx: Transaction, name: string): Promise<void> {
	return storePerson(tx, name, { seen_at: now() });
}

export async function forgetPerson(tx: Transaction, name: string): Promise<void> {
	await tx.run('DELETE FROM people WHERE id = ?', foldName(name));
}
