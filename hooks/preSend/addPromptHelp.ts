import type { IHttpRequestOptions } from 'n8n-workflow';
import { HermesError } from '../../core/error';
import { promptHelp } from '../../core/prompt';
import { refusalOutcome } from '../../core/result';
import { policyOf } from '../options';
import { planOf } from '../plan';

/** preSend: has the capabilities completed with a prompt and a schema, if the option is on. */
export async function addPromptHelp(request: IHttpRequestOptions): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	if (!plan.options.includeAgentPrompt) return request;
	const policy = policyOf(plan.options, plan.run.credential);
	if (policy instanceof HermesError) plan.steps = [{ outcome: refusalOutcome(policy) }];
	else plan.steps[0].complete = (offered) => ({ ...offered, ...promptHelp(offered, policy) });
	return request;
}
