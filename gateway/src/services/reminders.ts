import { withPlainId } from '../../../core/forms/ids';
import { reachingNobody } from '../../../core/forms/plainForm';
import type { JsonObject } from '../../../core/json';
import { isoTime } from '../platform/clock';
import { won } from '../platform/database/database';
import { addReminder, cancelReminder, findReminder, presentReminder } from '../records/reminders';
import { done, notDone } from './outcome';
import { repeatable, type Prepared, type Service } from './service';
import { plainTime, readTime } from './time';
import { honouringZones } from './timeZones';

function create({ text, due, ...rest }: JsonObject, timeZone?: string): Prepared {
	const moment = readTime(due, 'data.due', timeZone);
	const fields = { text, due: moment.toISO({ suppressMilliseconds: true }) };
	return {
		request: { store: 'reminders', ...fields },
		unused: Object.keys(rest),
		...repeatable(async (attempt) =>
			done(
				presentReminder(
					await attempt.lease.whileHeld((tx) =>
						addReminder(tx, attempt, fields, moment.toMillis()),
					),
				),
			),
		),
	};
}

function cancel({ id, ...rest }: JsonObject): Prepared {
	return {
		request: { store: 'reminders', id, status: 'cancelled' },
		unused: Object.keys(rest),
		...repeatable(({ lease, requester }) =>
			lease.whileHeld(async (tx) => {
				const row = await findReminder(tx, requester, id);
				if (!row) return notDone('NOT_FOUND', `There is no reminder "${id}".`);
				if (row.status === 'fired')
					return notDone('ALREADY_FIRED', `The reminder fired at ${isoTime(row.fired_at)}.`);
				return done(
					presentReminder(row.status === 'cancelled' ? row : won(await cancelReminder(tx, row))),
				);
			}),
		),
	};
}

export const reminders: Service = {
	isOwnRecords: true,
	handlers: (_settings, timeZone) => ({
		'reminders.create': honouringZones(['due'], {
			plainForm: (data) => reachingNobody({ ...data, due: plainTime(data.due, timeZone) }),
			prepare: (data) => create(data, timeZone),
		}),
		'reminders.cancel': { plainForm: withPlainId, prepare: cancel },
	}),
};
