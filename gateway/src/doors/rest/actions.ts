import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { ENDPOINTS, headerSafe } from '../../../../core/api';
import { tidyDraft } from '../../../../core/envelope';
import { HermesError, invalidData } from '../../../../core/error';
import { fieldsOf, isObject, textOf, type JsonObject } from '../../../../core/json';
import { buildResult, refusalOutcome } from '../../../../core/result';
import { submit } from '../../flows/actions/submit';
import type { Gateway } from '../../flows/gateway';
import { dryRunAction, validateAction } from '../../flows/actions/preview';
import { readRequest, type ActionRequest } from '../../flows/actions/read';
import { currentDate } from '../../platform/clock';
import { isRefusal, type Reader, type Transaction } from '../../platform/database/database';
import { WITHOUT_A_KEY } from '../../policy/repeats';
import { sameFields } from '../../policy/schema';
import { capabilitiesOf } from './capabilities';
import { deliver } from './deliver';
import { followUpFields, followUpIn } from './followUp';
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

let sharedReader: Pick<Transaction, 'all' | 'remembered'> | undefined;

/** Requests that are read in the same tick share what they read from the database. */
function readerForThisTick({ db }: Gateway): Reader {
	if (!sharedReader) process.nextTick(() => (sharedReader = undefined));
	sharedReader ??= { all: db.all, remembered: new Map() };
	return sharedReader;
}

export async function readHttpRequest(
	gateway: Gateway,
	request: FastifyRequest,
): Promise<ActionRequest> {
	const { body, caller } = request;
	const source = isObject(body) ? subjectOf(request) : body;
	const given = await readRequest(readerForThisTick(gateway), gateway, caller, [
		source,
		fieldsOf(body).context,
	]);
	const named = fieldsOf(body).repeat_same;
	const { data: same, error } = named
		? sameFields.safeParse(named)
		: { data: [], error: undefined };
	if (error) throw invalidData(`repeat_same ${error.issues[0].message}.`);
	if (same.length > 0) given.content.action.repeat_same = same;
	return given.key ? given : { ...given, repeatDefault: WITHOUT_A_KEY };
}

export function actionRoutes(app: FastifyInstance, gateway: Gateway): void {
	async function execute(http: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
		const request = await readHttpRequest(gateway, http);
		if (request.content.action.dry_run) return deliver(reply, await dryRunAction(gateway, request));
		if (fieldsOf(http.body).on_approval !== 'execute')
			return deliver(reply, await submit(gateway, request));
		const followUp = followUpIn(http.body);
		if (followUp.batch?.kind === 'plan') {
			const message = `No step of a plan may run before the others, so send it to ${ENDPOINTS.approvals}.`;
			throw new HermesError('VALIDATION_ERROR', message);
		}
		const answer = await submit(gateway, { ...request, asks: 'if_held', followUp });
		return deliver(reply.code(answer.result.status === 'approval_pending' ? 201 : 200), answer);
	}
	app.post(
		ENDPOINTS.execute,
		actionRoute('Run an action, or with on_approval ask if it is held', 200, followUpFields),
		execute,
	);
	app.post(ENDPOINTS.executeApproved, actionRoute('Run an action that a person approved'), execute);

	app.post(
		ENDPOINTS.approvals,
		actionRoute("Ask for a person's review", 201, followUpFields),
		async (http, reply) => {
			const request = await readHttpRequest(gateway, http);
			const followUp = followUpIn(http.body);
			// With no `on_approval` nothing can run, so nothing can run twice.
			const repeatDefault = followUp.on_approval && request.repeatDefault;
			return deliver(
				reply.code(201),
				await submit(gateway, { ...request, asks: 'always', followUp, repeatDefault }),
			);
		},
	);

	app.post(
		ENDPOINTS.validate,
		actionRoute('Say whether an action could run now'),
		async (request) => {
			try {
				return (await validateAction(gateway, await readHttpRequest(gateway, request))).result;
			} catch (error) {
				if (!isRefusal(error)) throw error;
				const outcome = { ...refusalOutcome(error, 'invalid'), result: { valid: false } };
				return buildResult(subjectOf(request), outcome, currentDate());
			}
		},
	);

	app.post(ENDPOINTS.dryRun, actionRoute('Show what an action would do'), async (request, reply) =>
		deliver(reply, await dryRunAction(gateway, await readHttpRequest(gateway, request))),
	);

	app.get(
		ENDPOINTS.capabilities,
		{ schema: { summary: 'List services and features' } },
		async ({ caller }) => capabilitiesOf(gateway, caller),
	);
}
