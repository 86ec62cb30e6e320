import type { Reader } from '../../platform/database/database';
import type { EntryRow } from './chain';
import { entryOf, storedLabel, type Entry } from './entries';

/** An empty text matches everything. */
type Search = { correlation_id: string; route: string; person: string };

// Without the payload, which may be a megabyte.
const COLUMNS =
	'seq, at, type, actor, requester, route, correlation_id, record_id, facts, NULL AS payload';

/** Newest first. A person matches what they did, and what was done with their requests. */
export async function searchEntries(
	reader: Reader,
	{ correlation_id, route, person }: Search,
	beforeSeq: number,
	limit: number,
): Promise<Entry[]> {
	const find = (byPerson: string): Promise<EntryRow[]> => {
		const filters = Object.entries({
			'correlation_id = ?': correlation_id,
			'route = ?': route,
			[byPerson]: person,
		}).filter(([, value]) => value);
		const where = ['seq > 0 AND seq < ?', ...filters.map(([condition]) => condition)].join(' AND ');
		return reader.all<EntryRow>(
			`SELECT ${COLUMNS} FROM audit_entries WHERE ${where} ORDER BY seq DESC LIMIT ?`,
			beforeSeq,
			...filters.map(([, value]) => storedLabel(value)),
			limit,
		);
	};
	// Two queries, because with OR neither index gives the order.
	const done = await find('actor = ?');
	const asked = person ? await find('requester = ? AND requester <> actor') : [];
	return [...done, ...asked]
		.sort((one, other) => other.seq - one.seq)
		.slice(0, limit)
		.map(entryOf);
}
