import type { JsonObject } from '../../../../core/json';
import { update } from '../../store/database';
import { isoTime } from '../../store/ids';
import { done, notDone, type Prepared, type Service } from '../service';
import { findOwn, repeatable, storeOnce } from '../stored';
import { readTime } from '../time';
import { fireReminders } from './fire';
import { presentReminder, type ReminderRow } from './record';

function create({ text, due, ...rest }: JsonObject, timeZone?: string): Prepared {
	const moment = readTime(due, 'data.due', timeZone);
	const fields = { text, due: moment.toISO({ suppressMilliseconds: true }) };
	const columns = {
		status: 'scheduled',
		fields: JSON.stringify(fields),
		due_at: moment.toMillis(),
		fired_at: null,
	} as const;
	return {
		request: { store: 'reminders', ...fields },
		unused: Object.keys(rest),
		...repeatable(async (attempt) =>
			done(presentReminder(await storeOnce(attempt, 'reminders', 'rem', columns))),
		),
	};
}

function cancel({ id, ...rest }: JsonObject): Prepared {
	return {
		request: { store: 'reminders', id, status: 'cancelled' },
		unused: Object.keys(rest),
		...repeatable(({ gateway: { db }, requester }) =>
			db.transaction(async (tx) => {
				const row = await findOwn<ReminderRow>(tx, 'reminders', requester, id);
				if (!row) return notDone('NOT_FOUND', `There is no reminder "${id}".`);
				if (row.status === 'fired')
					return notDone('ALREADY_FIRED', `The reminder fired at ${isoTime(row.fired_at)}.`);
				return done(presentReminder(await update(tx, 'reminders', row, { status: 'cancelled' })));
			}),
		),
	};
}

export const reminders: Service = {
	operations: (_settings, timeZone) => ({
		'reminders.create': { prepare: (data) => create(data, timeZone) },
		'reminders.cancel': { prepare: cancel },
	}),
	job: fireReminders,
};
