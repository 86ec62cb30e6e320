import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { ENDPOINTS, isExecuteEndpoint } from '../../../../core/api';
import { HermesError } from '../../../../core/error';
import { textOf } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import { refuse } from '../../flows/actions/reply';
import { STORE_UNAVAILABLE } from '../../platform/database/database';
import { logFailure } from '../../platform/log';
import { audit } from '../../records/audit/entries';
import { subjectOf } from './actions';
import { deliver } from './deliver';

/** Records a key holder's request to run something that was refused before it became an action. */
async function auditUnread(
	gateway: Gateway,
	request: FastifyRequest,
	{ code }: HermesError,
): Promise<void> {
	const { caller, method } = request;
	if (!caller || method !== 'POST' || ['INTERNAL_ERROR', STORE_UNAVAILABLE].includes(code)) return;
	const url = request.routeOptions.url ?? '';
	if (!isExecuteEndpoint(url) && url !== ENDPOINTS.approvals) return;
	const correlation_id = textOf(subjectOf(request).correlation_id).slice(0, 255);
	const entry = {
		type: 'action.refused',
		actor: caller.name,
		requester: caller.name,
		correlation_id,
		facts: { code },
	};
	await gateway.db
		.transaction(async (tx) => audit(tx, entry))
		.catch((err: unknown) =>
			logFailure(gateway, err, { correlation_id }, 'A refusal was not recorded'),
		);
}

function refusalFor(gateway: Gateway, error: FastifyError, request: FastifyRequest): HermesError {
	if (error instanceof HermesError) return error;
	if (error.statusCode === 413)
		return new HermesError('INPUT_TOO_LARGE', 'The body is larger than 1 MiB.');
	if (error.statusCode === 415)
		return new HermesError('BAD_REQUEST', 'Send the body with Content-Type: application/json.');
	if (error.statusCode && error.statusCode < 500)
		return new HermesError('BAD_REQUEST', error.message);
	const correlation_id = textOf(subjectOf(request).correlation_id).slice(0, 255);
	gateway.log.error({ err: error, correlation_id }, 'A request failed');
	return new HermesError('INTERNAL_ERROR', 'The gateway failed. Its log has the cause.');
}

/** Answers any error in the shape of a result. */
export async function answerError(
	gateway: Gateway,
	error: FastifyError,
	request: FastifyRequest,
	reply: FastifyReply,
): Promise<FastifyReply> {
	const refusal = refusalFor(gateway, error, request);
	await auditUnread(gateway, request, refusal);
	return deliver(reply, refuse(subjectOf(request), refusal));
}
