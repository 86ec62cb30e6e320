import type { Json } from '../../../core/json';
import type { Reader, Transaction } from '../platform/database/database';
import { audit } from './audit/entries';
import { insertRows } from './rows';

/** A rule or limit from the Rules page. One that is removed is kept, so that it can be put back. */
export type ConsoleRule = {
	id: string;
	kind: 'rule' | 'limit';
	/** As JSON, in the form that the config file has. */
	definition: string;
	in_force: 0 | 1;
	changed_by: string;
	changed_at: number;
};

export function listConsoleRules(reader: Reader): Promise<ConsoleRule[]> {
	return reader.all<ConsoleRule>('SELECT * FROM console_rules ORDER BY id');
}

/** Adds it, removes it or puts it back. */
export async function storeConsoleRule(tx: Transaction, rule: ConsoleRule): Promise<void> {
	const ending =
		'ON CONFLICT (id) DO UPDATE SET in_force = excluded.in_force, changed_by = excluded.changed_by, changed_at = excluded.changed_at';
	await insertRows(tx, 'console_rules', [rule], ending);
	const details = { kind: rule.kind, definition: JSON.parse(rule.definition) as Json };
	audit(tx, {
		type: rule.in_force ? 'policy.added' : 'policy.removed',
		actor: rule.changed_by,
		record_id: rule.id,
		facts: details,
	});
}
