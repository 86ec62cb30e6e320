import { foldName } from '../../../../core/action';
import { HermesError, messageOf } from '../../../../core/error';
import { parseJson } from '../../../../core/extract/parse';
import { canonicalJson, type Json } from '../../../../core/json';
import { checkValue } from '../../../../core/limits';
import { findPattern } from '../../../../core/patterns';
import { compileSchema } from '../../../../core/schema';
import { now } from '../../platform/clock';
import { won, type Transaction } from '../../platform/database/database';
import { newId } from '../../platform/ids';
import type { Caller } from '../../policy/caller';
import { findTaskByKey } from '../../records/agentTasks/read';
import type { TaskRow } from '../../records/agentTasks/row';
import { addTask, lockTasks } from '../../records/agentTasks/transitions';
import { addWaiter, wakeWaiters } from '../../records/waits';
import { checkCallbackUrl } from '../events/checkCallback';
import type { Gateway } from '../gateway';
import { offeredTools } from '../actions/routeRegistry';
import { storable } from './note';

export type TaskRequest = {
	prompt: string;
	schema: Json;
	context?: Json;
	routes?: string[];
	role?: string;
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
		routes: request.routes ? JSON.stringify(request.routes.map(foldName)) : null,
		role: storable(request.role ?? '').trim() || null,
		outage_since: null,
		silent_since: null,
		waiting_actions: null,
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
		created_at: now(),
		finished_at: null,
	};
}

function whatIsAsked({ prompt, routes, role, answer_schema, context }: TaskRow): string {
	return canonicalJson([prompt, routes, role, JSON.parse(answer_schema), JSON.parse(context)]);
}

async function findEarlier(tx: Transaction, task: TaskRow): Promise<TaskRow | undefined> {
	const earlier = await findTaskByKey(tx, task);
	if (!earlier || whatIsAsked(earlier) === whatIsAsked(task)) return earlier;
	const message =
		'This idempotency key was used for another prompt, schema, context, role or routes.';
	throw new HermesError('IDEMPOTENCY_KEY_REUSED', message);
}

/** A misspelt route would leave the task without a tool that it needs. */
async function checkRoutes(gateway: Gateway, caller: Caller, routes: string[]): Promise<void> {
	const tools = await offeredTools(gateway.db, gateway, caller);
	const names = tools.flatMap(({ route, label, name }) => [route, label, name]);
	const unknown = routes.find((entry) => !findPattern([foldName(entry)], names));
	if (unknown === undefined) return;
	const known = tools.map(({ route }) => route).join(', ');
	throw new HermesError(
		'VALIDATION_ERROR',
		`routes has "${unknown}", which matches none of: ${known}.`,
	);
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
	if (callback_url) await checkCallbackUrl(gateway, callback_url, caller);
	const fresh = newTask(caller, request);
	if (request.routes) await checkRoutes(gateway, caller, request.routes);
	return gateway.db.transaction(async (tx) => {
		await lockTasks(tx);
		const task = (await findEarlier(tx, fresh)) ?? won(await addTask(tx, fresh));
		if (callback_url) await addWaiter(tx, task.id, callback_url);
		if (task.finished_at !== null) await wakeWaiters(tx, task.id);
		gateway.wake();
		return task;
	});
}
