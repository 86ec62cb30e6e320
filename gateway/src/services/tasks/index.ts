import { foldName } from '../../../../core/action';
import { textOf, type JsonObject } from '../../../../core/json';
import { update } from '../../store/database';
import { isoTime } from '../../store/ids';
import { listRecords } from '../../store/records';
import { done, invalidData, notDone, type Prepared, type Service } from '../service';
import { findOwn, repeatable, storeOnce, type StoredRow } from '../stored';
import { readTime } from '../time';

type TaskRow = StoredRow & { status: string; fields: string };

const STATUSES = ['open', 'completed'];
const DATE_WITH_TIME = /^\s*\d{4}-\d\d-\d\d[T\s]+\d/i;

function present({ id, status, fields, created_at }: TaskRow): JsonObject {
	return { id, ...(JSON.parse(fields) as JsonObject), status, created_at: isoTime(created_at) };
}

function create({ title, priority, due, ...rest }: JsonObject, timeZone?: string): Prepared {
	// Nothing fires on a task's due, so a date alone or words can stay as written.
	const moment = DATE_WITH_TIME.test(textOf(due)) ? readTime(due, 'data.due', timeZone) : undefined;
	const fields = { title, priority, due: moment?.toISO({ suppressMilliseconds: true }) ?? due };
	const columns = { status: 'open', fields: JSON.stringify(fields) };
	return {
		request: { store: 'tasks', ...fields },
		unused: Object.keys(rest),
		...repeatable(async (attempt) =>
			done(present(await storeOnce(attempt, 'tasks', 'task', columns))),
		),
	};
}

function complete({ id, ...rest }: JsonObject): Prepared {
	return {
		request: { store: 'tasks', id, status: 'completed' },
		unused: Object.keys(rest),
		...repeatable(({ gateway: { db }, requester }) =>
			db.transaction(async (tx) => {
				const row = await findOwn<TaskRow>(tx, 'tasks', requester, id);
				if (!row) return notDone('NOT_FOUND', `There is no task "${id}".`);
				return done(present(await update(tx, 'tasks', row, { status: 'completed' })));
			}),
		),
	};
}

function list({ status: written, cursor, ...rest }: JsonObject): Prepared {
	const status = foldName(textOf(written)).replace(/^all$/, '');
	if (status && !STATUSES.includes(status))
		throw invalidData('data.status must be open or completed.');
	if (typeof (cursor ?? '') !== 'string' || !/^(task_\w+)?$/.test(textOf(cursor)))
		throw invalidData('data.cursor must be the next_cursor of the page before.');
	const query = { status, cursor: textOf(cursor), limit: '200' };
	return {
		request: { store: 'tasks', ...query },
		unused: Object.keys(rest),
		...repeatable(async ({ gateway: { db }, requester }) => {
			const caller = { name: requester, role: 'agent' } as const;
			const page = await listRecords<TaskRow>(db, 'tasks', caller, query);
			return done({ tasks: page.data.map(present), next_cursor: page.next_cursor });
		}),
	};
}

export const tasks: Service = {
	operations: (_settings, timeZone) => ({
		'tasks.create': { prepare: (data) => create(data, timeZone) },
		'tasks.complete': { prepare: complete },
		'tasks.list': { prepare: list },
	}),
};
