import type { FastifyInstance } from 'fastify';
import { AGENT_TASK_STATUSES, AGENT_TASKS_ENDPOINT as PATH } from '../../../core/api';
import { textOf } from '../../../core/json';
import type { Gateway } from '../gateway';
import { listRoute, recordRoute, type ById } from '../http/schemas';
import { listRecords, type PageQuery } from '../store/records';
import { cancelTask, replyToTask } from './control';
import { createTask, type TaskRequest } from './create';
import { getTask, presentTask, type TaskRow } from './record';

const text = { type: 'string' };
const label = { type: 'string', maxLength: 255 };
const startSchema = {
	summary: 'Give the agent a task',
	body: {
		type: 'object',
		required: ['prompt', 'schema'],
		additionalProperties: false,
		properties: {
			prompt: text,
			schema: { description: 'The JSON Schema of the answer' },
			context: { description: 'Any JSON' },
			callback_url: text,
			idempotency_key: label,
			correlation_id: label,
		},
	},
	headers: { type: 'object', properties: { 'idempotency-key': label, 'x-correlation-id': label } },
	response: { 201: { description: 'The record', type: 'object' } },
};
const replySchema = {
	type: 'object',
	required: ['text'],
	additionalProperties: false,
	properties: { text, question_id: text },
};

export function agentTaskRoutes(app: FastifyInstance, gateway: Gateway): void {
	const { db } = gateway;

	app.post<{ Body: TaskRequest }>(
		PATH,
		{ schema: startSchema, config: { role: 'agent' } },
		async ({ caller, body, headers }, reply) => {
			const task = await createTask(gateway, caller, {
				...body,
				idempotency_key: body.idempotency_key || textOf(headers['idempotency-key']),
				correlation_id: body.correlation_id || textOf(headers['x-correlation-id']),
			});
			return reply.code(201).send(presentTask(task));
		},
	);

	app.get<{ Querystring: PageQuery }>(
		PATH,
		listRoute('List agent tasks', AGENT_TASK_STATUSES),
		async ({ caller, query }) => {
			const page = await listRecords<TaskRow>(db, 'agent_tasks', caller, query);
			return { ...page, data: page.data.map(presentTask) };
		},
	);

	app.get<ById>(`${PATH}/:id`, recordRoute('Get an agent task'), async ({ caller, params }) =>
		presentTask(await getTask(db, caller, params.id)),
	);

	app.post<ById & { Body: { text: string; question_id?: string } }>(
		`${PATH}/:id/reply`,
		recordRoute("Answer the agent's question", replySchema),
		async ({ caller, params, body }) =>
			presentTask(await replyToTask(gateway, caller, params.id, body.text, body.question_id)),
	);

	app.post<ById>(
		`${PATH}/:id/cancel`,
		recordRoute('Cancel an agent task'),
		async ({ caller, params }) => presentTask(await cancelTask(gateway, caller, params.id)),
	);
}
