import { HermesError, messageOf } from '../../../core/error';
import { parseJson } from '../../../core/extract/parse';
import { canonicalJson, type Json } from '../../../core/json';
import { checkValue } from '../../../core/limits';
import { compileSchema } from '../../../core/schema';
import { checkCallbackUrl } from '../events/callbacks';
import { addWaiter, wakeWaiters } from '../events/waits';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { first, insert, type Sql } from '../store/database';
import { newId } from '../store/ids';
import { auditTask } from './move';
import type { TaskRow } from './record';

export type TaskRequest = {
	prompt: string;
	schema: Json;
	context?: Json;
	callback_url?: string;
	idempotency_key?: string;
	correlation_id?: string;
};

function readSchema(given: Json): Json {
	const schema = typeof given === 'string' ? parseJson(given, 'It') : given;
	try {
		if (schema instanceof HermesError) throw schema;
		compileSchema(schema);
		return schema;
	} catch (error) {
		throw new HermesError('INVALID_SCHEMA', `The answer's schema is broken: ${messageOf(error)}`);
	}
}

function newTask(caller: Caller, request: TaskRequest): TaskRow {
	const fault = checkValue(request);
	if (fault) throw fault;
	if (!request.prompt.trim() || request.prompt.includes('\0'))
		throw new HermesError('VALIDATION_ERROR', 'prompt must have text, and no NUL character.');
	return {
		id: newId('agt'),
		requester: caller.name,
		environment: caller.environment ?? null,
		idempotency_key: request.idempotency_key ? JSON.stringify(request.idempotency_key) : null,
		correlation_id: JSON.stringify(request.correlation_id ?? ''),
		status: 'queued',
		prompt: request.prompt,
		answer_schema: JSON.stringify(readSchema(request.schema)),
		context: JSON.stringify(request.context ?? null),
		history: '[]',
		question: null,
		question_id: null,
		turns: 0,
		answer: null,
		problem: null,
		unreachable_since: null,
		due_at: 0,
		created_at: Date.now(),
		finished_at: null,
	};
}

function contentOf({ prompt, answer_schema, context }: TaskRow): string {
	return canonicalJson([prompt, JSON.parse(answer_schema), JSON.parse(context)]);
}

async function findEarlier(tx: Sql, task: TaskRow): Promise<TaskRow | undefined> {
	const text = 'SELECT * FROM agent_tasks WHERE requester = ? AND idempotency_key = ?';
	const earlier = await first<TaskRow>(tx, text, task.requester, task.idempotency_key);
	if (!earlier || contentOf(earlier) === contentOf(task)) return earlier;
	const message = 'This idempotency key was used for another prompt, schema or context.';
	throw new HermesError('IDEMPOTENCY_KEY_REUSED', message);
}

export async function createTask(
	gateway: Gateway,
	caller: Caller,
	request: TaskRequest,
): Promise<TaskRow> {
	if (!gateway.config.agent) {
		const message =
			"No agent is set up. Set agent.base_url and agent.api_key in the gateway's config.";
		throw new HermesError('SERVICE_NOT_CONFIGURED', message);
	}
	const { callback_url } = request;
	if (callback_url) checkCallbackUrl(gateway, callback_url);
	const fresh = newTask(caller, request);
	return gateway.db.transaction(async (tx) => {
		const task = (await findEarlier(tx, fresh)) ?? fresh;
		if (task === fresh) {
			await insert(tx, 'agent_tasks', task);
			await auditTask(tx, task, 'started', caller.name, { prompt: task.prompt });
		}
		if (callback_url) await addWaiter(tx, task.id, callback_url);
		if (task.finished_at !== null) await wakeWaiters(tx, task.id);
		gateway.wake();
		return task;
	});
}
