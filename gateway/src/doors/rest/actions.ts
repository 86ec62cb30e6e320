import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { HermesAction } from '../../../../core/action';
import { ENDPOINTS, headerSafe } from '../../../../core/api';
import { tidyDraft } from '../../../../core/envelope';
import { isObject, textOf, type JsonObject } from '../../../../core/json';
import { buildResult, refusalOutcome } from '../../../../core/result';
import { executeAction } from '../../flows/actions/execute';
import type { Gateway } from '../../flows/gateway';
import { dryRunAction, validateAction } from '../../flows/actions/preview';
import { readLiveRequest } from '../../flows/actions/readRequest';
import { currentDate } from '../../platform/clock';
import { isRefusal, type Reader, type Transaction } from '../../platform/database/database';
import { capabilitiesOf } from './capabilities';
import { deliver } from './deliver';
import { actionRoute } from './schemas';

/** A header outranks the body, unless it is only the body's value made safe for a header. */
function idOf(header: unknown, inBody: unknown): string {
	const given = textOf(header).replace(/^"(.*)"$/, '$1');
	const own = textOf(inBody);
	return given === '' || header === headerSafe(own) ? own : given;
}

/** The request's idempotency key and correlation id, or empty text. */
export function idsOf(
	{ headers }: FastifyRequest,
	body: JsonObject,
): { idempotency_key: string; correlation_id: string } {
	return {
		idempotency_key: idOf(headers['idempotency-key'], body.idempotency_key),
		correlation_id: idOf(headers['x-correlation-id'], body.correlation_id),
	};
}

/** As much of the request's action as can be read. */
export function subjectOf(request: FastifyRequest): JsonObject {
	const draft = isObject(request.body) ? tidyDraft(request.body) : {};
	const ids = idsOf(request, draft);
	return {
		...draft,
		idempotency_key: ids.idempotency_key || draft.idempotency_key,
		correlation_id: ids.correlation_id || draft.correlation_id,
	};
}

let moment: Pick<Transaction, 'all' | 'remembered'> | undefined;

/** Requests that are read at the same moment share what they look up. */
function readerOfMoment({ db }: Gateway): Reader {
	if (!moment) process.nextTick(() => (moment = undefined));
	moment ??= { all: db.all, remembered: new Map() };
	return moment;
}

export function actionOf(request: FastifyRequest): Promise<HermesAction> {
	const {
		body,
		server: { gateway },
	} = request;
	return isObject(body)
		? readLiveRequest(
				readerOfMoment(gateway),
				gateway,
				request.caller,
				subjectOf(request),
				body.context,
			)
		: readLiveRequest(readerOfMoment(gateway), gateway, request.caller, body, undefined);
}

export function actionRoutes(app: FastifyInstance, gateway: Gateway): void {
	const execute = async (request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> =>
		deliver(reply, await executeAction(gateway, request.caller, await actionOf(request)));
	app.post(ENDPOINTS.execute, actionRoute('Run an action'), execute);
	app.post(ENDPOINTS.executeApproved, actionRoute('Run an action that a person approved'), execute);

	app.post(
		ENDPOINTS.validate,
		actionRoute('Say whether an action could run now'),
		async (request) => {
			try {
				return (await validateAction(gateway, request.caller, await actionOf(request))).result;
			} catch (error) {
				if (!isRefusal(error)) throw error;
				const outcome = { ...refusalOutcome(error, 'invalid'), result: { valid: false } };
				return buildResult(subjectOf(request), outcome, currentDate());
			}
		},
	);

	app.post(ENDPOINTS.dryRun, actionRoute('Show what an action would do'), async (request, reply) =>
		deliver(reply, await dryRunAction(gateway, request.caller, await actionOf(request))),
	);

	app.get(
		ENDPOINTS.capabilities,
		{ schema: { summary: 'List services and features' } },
		async ({ caller }) => capabilitiesOf(gateway, caller),
	);
}
