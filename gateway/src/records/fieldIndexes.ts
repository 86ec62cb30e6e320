import { now } from '../platform/clock';
import type { Reader, Transaction } from '../platform/database/database';
import { indexId, type FieldIndex, type Indexed } from '../policy/indexes';
import { insertRow } from './rows';

/** Later than any record, even one from a clock that has since been set back. */
export const NOTHING_READ = 2 ** 43;

export async function listIndexes(reader: Reader): Promise<FieldIndex[]> {
	type Row = { id: string; added_at: number; read_back_to: number };
	return (await reader.all<Row>('SELECT * FROM field_indexes')).map(({ id, ...times }) => {
		const [kind, route, fields] = JSON.parse(id) as [Indexed['kind'], string, string[]];
		return { kind, route, fields, ...times };
	});
}

/** One that is there already stays as it is. */
export async function addIndex(tx: Transaction, index: Indexed): Promise<void> {
	const row = { id: indexId(index), added_at: now(), read_back_to: NOTHING_READ };
	await insertRow(tx, 'field_indexes', row);
}

export async function noteReadBackTo(tx: Transaction, index: Indexed, time: number): Promise<void> {
	const text = 'UPDATE field_indexes SET read_back_to = ? WHERE id = ? AND read_back_to > ?';
	await tx.run(text, time, indexId(index), time);
}
