import { invalidData } from '../../../core/error';
import { withPlainId } from '../../../core/forms/ids';
import { reachingNobody } from '../../../core/forms/plainForm';
import { plainTaskQuery, statusIn } from '../../../core/forms/tasks';
import { textOf, type JsonObject } from '../../../core/json';
import { isoTime } from '../platform/clock';
import { addTodo, completeTodo, listTodos, TODO_STATUSES, type TodoRow } from '../records/tasks';
import { done, notDone } from './outcome';
import { repeatable, type Prepared, type Service } from './service';
import { plainTime, readTime } from './time';
import { honouringZones } from './timeZones';

const DATE_WITH_TIME = /^\s*\d{4}-\d\d-\d\d[T\s]+\d/i;

function present({ id, status, fields, created_at }: TodoRow): JsonObject {
	return { id, ...(JSON.parse(fields) as JsonObject), status, created_at: isoTime(created_at) };
}

function create({ title, priority, due, ...rest }: JsonObject, timeZone?: string): Prepared {
	// Nothing fires on a task's due, so a date alone or words can stay as written.
	const moment = DATE_WITH_TIME.test(textOf(due)) ? readTime(due, 'data.due', timeZone) : undefined;
	const fields = { title, priority, due: moment?.toISO({ suppressMilliseconds: true }) ?? due };
	return {
		request: { store: 'tasks', ...fields },
		unused: Object.keys(rest),
		...repeatable(async (attempt) =>
			done(present(await attempt.lease.whileHeld((tx) => addTodo(tx, attempt, fields)))),
		),
	};
}

function complete({ id, ...rest }: JsonObject): Prepared {
	return {
		request: { store: 'tasks', id, status: 'completed' },
		unused: Object.keys(rest),
		...repeatable(async ({ lease, requester }) => {
			const todo = await lease.whileHeld((tx) => completeTodo(tx, requester, id));
			return todo ? done(present(todo)) : notDone('NOT_FOUND', `There is no task "${id}".`);
		}),
	};
}

function list({ status: written, cursor, ...rest }: JsonObject): Prepared {
	const status = statusIn(written);
	if (status && !TODO_STATUSES.some((known) => known === status))
		throw invalidData('data.status must be open or completed.');
	if (typeof (cursor ?? '') !== 'string' || !/^(task_\w+)?$/.test(textOf(cursor)))
		throw invalidData('data.cursor must be the next_cursor of the page before.');
	const query = { status, cursor: textOf(cursor), limit: '200' };
	return {
		request: { store: 'tasks', ...query },
		unused: Object.keys(rest),
		...repeatable(async ({ db, requester }) => {
			const page = await listTodos(db, requester, query);
			return done({ tasks: page.data.map(present), next_cursor: page.next_cursor });
		}),
	};
}

export const tasks: Service = {
	isOwnRecords: true,
	handlers: (_settings, timeZone) => ({
		'tasks.create': honouringZones(['due'], {
			plainForm: (data) =>
				reachingNobody(data.due ? { ...data, due: plainTime(data.due, timeZone) } : data),
			prepare: (data) => create(data, timeZone),
		}),
		'tasks.complete': { plainForm: withPlainId, prepare: complete },
		'tasks.list': {
			plainForm: plainTaskQuery,
			prepare: list,
		},
	}),
};
