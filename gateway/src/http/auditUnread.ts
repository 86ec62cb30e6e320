import type { FastifyRequest } from 'fastify';
import { ENDPOINTS, isExecuteEndpoint } from '../../../core/api';
import type { HermesError } from '../../../core/error';
import { textOf } from '../../../core/json';
import { subjectOf } from '../actions/routes';
import { audit } from '../audit/log';
import type { Gateway } from '../gateway';
import { logFailure, STORE_UNAVAILABLE } from '../operations/log';

/** Records a key holder's request to run something that was refused before it became an action. */
export async function auditUnread(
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
		.transaction((tx) => audit(tx, entry))
		.catch((err: unknown) =>
			logFailure(gateway, err, { correlation_id }, 'A refusal was not recorded'),
		);
}
