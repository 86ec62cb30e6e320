import { foldName } from '../../../../core/action';
import { textOf, type JsonObject } from '../../../../core/json';
import { first, insert, update } from '../../store/database';
import { isoTime } from '../../store/ids';
import { listRecords } from '../../store/records';
import { done, invalidData, notDone, type Prepared, type Service } from '../service';

type TaskRow = {
	id: string;
	requester: string;
	status: string;
	fields: string;
	created_at: number;
};

const STATUSES = ['open', 'completed'];

function present({ id, status, fields, created_at }: TaskRow): JsonObject {
	return { id, ...(JSON.parse(fields) as JsonObject), status, created_at: isoTime(created_at) };
}

function create({ title, priority, due, ...rest }: JsonObject): Prepared {
	const fields = { title, priority, due };
	return {
		request: { store: 'tasks', ...fields },
		unused: Object.keys(rest),
		async perform({ gateway: { db }, executionId, requester }) {
			const id = executionId.replace('exe', 'task');
			const row = {
				id,
				requester,
				status: 'open',
				fields: JSON.stringify(fields),
				created_at: Date.now(),
			};
			await db.transaction((tx) => insert(tx, 'tasks', row));
			return done(present(row));
		},
	};
}

function complete({ id, ...rest }: JsonObject): Prepared {
	return {
		request: { store: 'tasks', id, status: 'completed' },
		unused: Object.keys(rest),
		perform: ({ gateway: { db }, requester }) =>
			db.transaction(async (tx) => {
				const text = 'SELECT * FROM tasks WHERE id = ? AND requester = ?';
				const row = await first<TaskRow>(tx, text, String(id), requester);
				if (!row) return notDone('NOT_FOUND', `There is no task "${id}".`);
				return done(present(await update(tx, 'tasks', row, { status: 'completed' })));
			}),
	};
}

function list(data: JsonObject): Prepared {
	const status = foldName(textOf(data.status)).replace(/^all$/, '');
	if (status && !STATUSES.includes(status))
		throw invalidData('data.status must be open or completed.');
	const query = { status, cursor: textOf(data.cursor), limit: '200' };
	return {
		request: { store: 'tasks', ...query },
		unused: Object.keys(data).filter((field) => !(field in query) || field === 'limit'),
		async perform({ gateway: { db }, requester }) {
			const page = await listRecords<TaskRow>(
				db,
				'tasks',
				{ name: requester, role: 'agent' },
				query,
			);
			return done({ tasks: page.data.map(present), next_cursor: page.next_cursor });
		},
	};
}

export const tasks: Service = {
	operations: () => ({
		'tasks.create': { prepare: create },
		'tasks.complete': { prepare: complete },
		'tasks.list': { prepare: list },
	}),
};
