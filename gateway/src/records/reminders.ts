import type { Json, JsonObject } from '../../../core/json';
import { isoTime, now } from '../platform/clock';
import type { Reader, Transaction } from '../platform/database/database';
import { plainName } from '../policy/caller';
import { emit, type Waker } from './events';
import { bytesOf, readChunk, type Table } from './pages';
import { changeRow, findOwn, storeOnce, type CreatedBy, type Owned } from './rows';

const REMINDERS: Table = { name: 'reminders', bytes: bytesOf('fields') };

type ReminderRow = Owned & {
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
		requester: plainName(requester),
		created_at: isoTime(row.created_at),
		fired_at: isoTime(row.fired_at),
	};
}

export function addReminder(
	tx: Transaction,
	createdBy: CreatedBy,
	fields: JsonObject,
	due_at: number,
): Promise<ReminderRow> {
	const columns = {
		status: 'scheduled',
		fields: JSON.stringify(fields),
		due_at,
		fired_at: null,
	} as const;
	return storeOnce<ReminderRow>(tx, ['reminders', 'rem'], createdBy, columns);
}

export function findReminder(
	reader: Reader,
	requester: string,
	id: Json | undefined,
): Promise<ReminderRow | undefined> {
	return findOwn<ReminderRow>(reader, 'reminders', requester, id);
}

export async function findDueReminders(reader: Reader): Promise<ReminderRow[]> {
	const where = "status = 'scheduled' AND due_at <= ?";
	const due = { where, values: [now()], order: 'due_at, id', limit: 100 };
	return (await readChunk<ReminderRow>(reader, REMINDERS, due)).rows;
}

export function cancelReminder(
	tx: Transaction,
	reminder: ReminderRow,
): Promise<ReminderRow | undefined> {
	return changeRow(tx, 'reminders', reminder, { status: 'scheduled' }, { status: 'cancelled' });
}

export async function fireReminder(
	tx: Transaction,
	gateway: Waker,
	reminder: ReminderRow,
): Promise<ReminderRow | undefined> {
	const changes = { status: 'fired', fired_at: now() } as const;
	const fired = await changeRow(tx, 'reminders', reminder, { status: 'scheduled' }, changes);
	if (fired) await emit(tx, gateway, 'reminder.due', fired.requester, () => presentReminder(fired));
	return fired;
}
