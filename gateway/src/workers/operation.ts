import { splitRoute } from '../../../core/catalog';
import type { JsonObject } from '../../../core/json';
import type { Outcome } from '../../../core/result';
import { callbackRefusal } from '../events/callbacks';
import { signedHeaders } from '../events/sign';
import type { Gateway } from '../gateway';
import { callHttp } from '../services/http';
import type { Attempt, Operation } from '../services/service';
import type { Claim } from './claims';
import { outcomeOf } from './outcome';

/** One call, never repeated: n8n cannot tell afterwards what became of it. */
async function callWorkflow(claim: Claim, action: JsonObject, attempt: Attempt): Promise<Outcome> {
	const { gateway, executionId: id, requester, correlationId } = attempt;
	const body = { id, ...action, requester, correlation_id: correlationId };
	const answer = await callHttp({
		method: 'POST',
		url: claim.url,
		headers: signedHeaders(claim.secret, id, body),
		body,
		timeoutMs: gateway.config.workers.timeout,
	});
	return outcomeOf(answer, body);
}

export function workflowOperation(gateway: Gateway, claim: Claim, route: string): Operation {
	// The list of hosts may have changed since the claim was made.
	const refusal = callbackRefusal(gateway, claim.url);
	return {
		lacks: refusal && 'callbacks.allowed_hosts',
		prepare(data) {
			const action = { route, ...splitRoute(route), data };
			return {
				// Not the address, which an agent has no need to know.
				request: { worker: claim.owner, ...action },
				unused: [],
				perform: (attempt) => callWorkflow(claim, action, attempt),
			};
		},
	};
}
