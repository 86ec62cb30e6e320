import type { IHttpRequestOptions } from 'n8n-workflow';
import { readAction } from '../../core/envelope';
import { HermesError } from '../../core/error';
import { planOf, refusal } from '../plan';

/** preSend: checks each action's envelope. */
export async function validateActions(request: IHttpRequestOptions): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	for (const step of plan.steps.filter(({ outcome }) => !outcome)) {
		const action = readAction(step.draft);
		if (action instanceof HermesError) step.outcome = refusal(plan, action);
		else step.action = action;
	}
	return request;
}
