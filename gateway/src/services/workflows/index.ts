import { splitRoute } from '../../../../core/catalog';
import { formBy } from '../../../../core/forms/plainForm';
import type { JsonObject } from '../../../../core/json';
import { callbackRefusal } from '../../platform/callbacks';
import type { GatewaySections } from '../../platform/config/sections';
import { callHttp } from '../../platform/http';
import { signedHeaders } from '../../platform/signature';
import { plainName } from '../../policy/caller';
import { plainData, type Rulebook } from '../../policy/judge';
import type { ExecutionOutcome } from '../../records/executions/row';
import type { Claim } from '../../records/subscriptions';
import type { Attempt, Handler } from '../service';
import { workflowOutcome } from './outcome';

/** One call, never repeated: n8n cannot tell afterwards what became of it. */
async function callWorkflow(
	claim: Claim,
	action: JsonObject,
	attempt: Attempt,
	timeoutMs: number,
	onlyReads: boolean,
): Promise<ExecutionOutcome> {
	const { executionId: id, requester, correlationId } = attempt;
	const body = { id, ...action, requester: plainName(requester), correlation_id: correlationId };
	const answer = await callHttp({
		method: 'POST',
		url: claim.url,
		headers: signedHeaders(claim.secret, id, body),
		body,
		timeoutMs,
	});
	return workflowOutcome(answer, body, onlyReads);
}

export function workflowHandler(
	gateway: { config: GatewaySections } & Pick<Rulebook, 'handlers'>,
	claim: Claim,
	route: string,
	onlyReads: boolean,
): Handler {
	// The list of hosts may have changed since the claim was made.
	const refusal = callbackRefusal(gateway, claim.url);
	return {
		isWorkflow: true,
		environment: claim.environment,
		missingSetting: refusal && 'callbacks.allowed_hosts',
		prepare(written) {
			const form = formBy(gateway.handlers.get(route)?.plainForm, written);
			const data = plainData({ form, written });
			const action = { route, ...splitRoute(route), data };
			return {
				// Not the address, which an agent has no need to know.
				request: { worker: plainName(claim.owner), ...action },
				destination: `POST ${claim.url}`,
				unused: [],
				perform: (attempt) =>
					callWorkflow(claim, action, attempt, gateway.config.workers.timeout, onlyReads),
			};
		},
	};
}
