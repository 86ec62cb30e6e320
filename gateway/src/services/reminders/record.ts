import type { JsonObject } from '../../../../core/json';
import { isoTime } from '../../store/ids';
import type { StoredRow } from '../stored';

export type ReminderRow = StoredRow & {
	status: 'scheduled' | 'fired' | 'cancelled';
	fields: string;
	due_at: number;
	fired_at: number | null;
};

export function presentReminder(row: ReminderRow): JsonObject {
	const { id, requester, status } = row;
	return {
		id,
		...(JSON.parse(row.fields) as JsonObject),
		status,
		requester,
		created_at: isoTime(row.created_at),
		fired_at: isoTime(row.fired_at),
	};
}
