import { sha256, type Json } from '../../../core/json';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { audit } from './audit/entries';
import { insertRows } from './rows';

/** A rule, limit or entry for repeats from the Rules page. One that is removed is kept, so that it can be put back. */
export type ConsoleRule = {
	id: string;
	kind: 'rule' | 'limit' | 'repeat';
	/** As JSON, in the form that the config file has. */
	definition: string;
	/** The definition before it, if its last change was an edit. */
	previous: string | null;
	/** What a limit's use is kept under in place of its id, once an edit has changed what it counts. */
	account: string | null;
	in_force: 0 | 1;
	changed_by: string;
	changed_at: number;
};

export function listConsoleRules(reader: Reader): Promise<ConsoleRule[]> {
	return reader.all<ConsoleRule>('SELECT * FROM console_rules ORDER BY id');
}

export function findConsoleRule(reader: Reader, id: string): Promise<ConsoleRule | undefined> {
	return first<ConsoleRule>(reader, 'SELECT * FROM console_rules WHERE id = ?', id);
}

/** By this a page says which definition its reader saw. */
export const versionOf = (definition: string): string => sha256(definition).slice(0, 16);

export const versionOfAll = (stored: ConsoleRule[]): string =>
	versionOf(
		JSON.stringify(
			stored.filter(({ in_force }) => in_force).map(({ id, definition }) => [id, definition]),
		),
	);

const UPSERT = `ON CONFLICT (id) DO UPDATE SET ${[
	'definition',
	'previous',
	'account',
	'in_force',
	'changed_by',
	'changed_at',
]
	.map((column) => `${column} = excluded.${column}`)
	.join()}`;

/** Adds it, edits it, removes it or puts it back. */
export async function storeConsoleRule(tx: Transaction, rule: ConsoleRule): Promise<void> {
	const { id, kind, definition, previous, in_force, changed_by } = rule;
	await insertRows(tx, 'console_rules', [rule], UPSERT);
	audit(tx, {
		type: previous ? 'policy.edited' : in_force ? 'policy.added' : 'policy.removed',
		actor: changed_by,
		record_id: id,
		facts: {
			kind,
			definition: JSON.parse(definition) as Json,
			previous: previous ? (JSON.parse(previous) as Json) : undefined,
		},
	});
}
