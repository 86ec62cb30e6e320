import type { FastifyInstance } from 'fastify';
import { AGENT_TASK_STATUSES, AGENT_TASKS_ENDPOINT } from '../../../../core/api';
import { cancelTask, forgetTask, rememberTask, replyToTask } from '../../flows/agentTasks/control';
import { createTask, type TaskRequest } from '../../flows/agentTasks/create';
import type { Gateway } from '../../flows/gateway';
import { getTask, listAgentTasks } from '../../records/agentTasks/read';
import { presentTask } from '../../records/agentTasks/row';
import type { PageQuery } from '../../records/pages';
import { idsOf } from './actions';
import { listRoute, recordRoute, type ById } from './schemas';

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
			routes: {
				type: 'array',
				items: label,
				maxItems: 200,
				description: 'The only routes that it may use',
			},
			role: { type: 'string', maxLength: 20_000, description: 'Who the agent is in this task' },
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
		AGENT_TASKS_ENDPOINT,
		{ schema: startSchema, config: { role: 'agent' } },
		async (request, reply) => {
			const { caller, body } = request;
			const task = await createTask(gateway, caller, { ...body, ...idsOf(request, body) });
			return reply.code(201).send(presentTask(task));
		},
	);

	app.get<{ Querystring: PageQuery }>(
		AGENT_TASKS_ENDPOINT,
		listRoute('List agent tasks', AGENT_TASK_STATUSES),
		async ({ caller, query }) => {
			const page = await listAgentTasks(db, caller, query);
			return { ...page, data: page.data.map(presentTask) };
		},
	);

	app.get<ById>(
		`${AGENT_TASKS_ENDPOINT}/:id`,
		recordRoute('Get an agent task'),
		async ({ caller, params }) => presentTask(await getTask(db, caller, params.id)),
	);

	app.post<ById & { Body: { text: string; question_id?: string } }>(
		`${AGENT_TASKS_ENDPOINT}/:id/reply`,
		recordRoute("Answer the agent's question", replySchema),
		async ({ caller, params, body }) =>
			presentTask(await replyToTask(gateway, caller, params.id, body.text, body.question_id)),
	);

	for (const [order, summary, act] of [
		['cancel', 'Cancel an agent task', cancelTask],
		['resume', 'Pick an agent task up again, with its history', rememberTask],
		['restart', 'Start an agent task again, keeping only its actions', forgetTask],
	] as const) {
		app.post<ById>(
			`${AGENT_TASKS_ENDPOINT}/:id/${order}`,
			recordRoute(summary),
			async ({ caller, params }) => presentTask(await act(gateway, caller, params.id)),
		);
	}
}
