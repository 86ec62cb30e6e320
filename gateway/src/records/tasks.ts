import type { Json, JsonObject } from '../../../core/json';
import type { Reader, Transaction } from '../platform/database/database';
import { bytesOf, type Page, type PageQuery, type Table } from './pages';
import { changeRow, findOwn, listRecords, storeOnce, type CreatedBy, type Owned } from './rows';

const TODOS: Table = { name: 'tasks', bytes: bytesOf('fields') };

export const TODO_STATUSES = ['open', 'completed'] as const;

/** A record of the `tasks` service, which is a to-do and no agent task. */
export type TodoRow = Owned & { status: (typeof TODO_STATUSES)[number]; fields: string };

export function addTodo(
	tx: Transaction,
	createdBy: CreatedBy,
	fields: JsonObject,
): Promise<TodoRow> {
	return storeOnce<TodoRow>(tx, ['tasks', 'task'], createdBy, {
		status: 'open',
		fields: JSON.stringify(fields),
	});
}

export function listTodos(
	reader: Reader,
	requester: string,
	query: PageQuery,
): Promise<Page<TodoRow>> {
	return listRecords<TodoRow>(reader, TODOS, { name: requester, role: 'agent' }, query);
}

/** Gives nothing if the requester has no such task. Completing it again changes nothing. */
export async function completeTodo(
	tx: Transaction,
	requester: string,
	id: Json | undefined,
): Promise<TodoRow | undefined> {
	const todo = await findOwn<TodoRow>(tx, 'tasks', requester, id);
	return todo && changeRow(tx, 'tasks', todo, {}, { status: 'completed' });
}
