import type { FastifyInstance } from 'fastify';
import { RESERVATIONS_ENDPOINT, WATCHED_CALLS_ENDPOINT } from '../../../../core/api';
import type { Json } from '../../../../core/json';
import { reportOutcome, reserve, type Reservation } from '../../flows/actions/reserve';
import type { FollowUp } from '../../flows/actions/read';
import { recordWatched, type OwnRuling } from '../../flows/actions/watch';
import type { Gateway } from '../../flows/gateway';
import { presentExecution, resultOf, type ExecutionOutcome } from '../../records/executions/row';
import { done, inDoubt, notDone } from '../../services/outcome';
import { readHttpRequest } from './actions';
import { deliver } from './deliver';
import { followUpFields } from './followUp';
import { actionRoute, bodyCheck, recordRoute, type ById } from './schemas';

const [object, flag, text] = ['object', 'boolean', 'string'].map((type) => ({ type }));
const { callback_url, title, reason } = followUpFields;

const fields = {
	...{ callback_url, title, reason },
	tool: {
		...object,
		required: ['version'],
		additionalProperties: false,
		properties: { version: text, does: object, schema: object, read_only: flag, allowed: flag },
	},
	facts: { ...object, description: 'What the caller has looked up, by name' },
	lookups: {
		type: 'array',
		maxItems: 100,
		items: { ...object, required: ['route', 'data'], properties: { route: text, data: object } },
	},
	turns: { ...object, additionalProperties: text },
};
const checkReservation = bodyCheck(fields, ['tool']);

type Report = { status: 'completed' | 'failed' | 'unknown'; result?: Json; message?: string };
const reportSchema = {
	...object,
	required: ['status'],
	additionalProperties: false,
	properties: { status: { enum: ['completed', 'failed', 'unknown'] }, result: {}, message: text },
};

const { tool, facts } = fields;
const ruling = {
	...object,
	description: "What the caller's own rules would have done",
	required: ['would', 'rule'],
	properties: { would: { enum: ['allow', 'ask', 'block'] }, rule: { ...text, maxLength: 1000 } },
};
const watchedFields = { tool, facts, ruling, outcome: reportSchema };
const checkWatched = bodyCheck(watchedFields, ['tool', 'outcome']);

function outcomeIn({
	status,
	result = {},
	message = 'The tool failed.',
}: Report): ExecutionOutcome {
	return {
		completed: done(result),
		failed: notDone('SERVICE_ERROR', message),
		unknown: inDoubt(message),
	}[status];
}

export function reservationRoutes(app: FastifyInstance, gateway: Gateway): void {
	app.post(
		RESERVATIONS_ENDPOINT,
		actionRoute('Reserve an action that the caller performs, or ask if it is held', 200, fields),
		async (http, reply) => {
			const request = await readHttpRequest(gateway, http);
			checkReservation(http.body);
			const { callback_url, title, reason, ...given } = http.body as Reservation & FollowUp;
			const followUp = { callback_url, title, reason };
			return deliver(reply, await reserve(gateway, { ...request, followUp }, given));
		},
	);

	app.post<ById & { Body: Report }>(
		`${RESERVATIONS_ENDPOINT}/:id/outcome`,
		{
			...recordRoute('Say what became of a reserved action', reportSchema),
			config: { role: 'agent' },
		},
		async ({ caller, params, body }) =>
			presentExecution(await reportOutcome(gateway, caller, params.id, outcomeIn(body))),
	);

	app.post(
		WATCHED_CALLS_ENDPOINT,
		actionRoute(
			'Record a call that has run unguarded, and what would have happened',
			200,
			watchedFields,
		),
		async (http) => {
			const request = await readHttpRequest(gateway, http);
			checkWatched(http.body);
			const call = http.body as Reservation & { ruling?: OwnRuling; outcome: Report };
			return resultOf(await recordWatched(gateway, request, call, outcomeIn(call.outcome)));
		},
	);
}
