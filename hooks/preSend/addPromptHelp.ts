import type { IHttpRequestOptions } from 'n8n-workflow';
import { routesIn } from '../../core/capabilities';
import { HermesError } from '../../core/error';
import { promptHelp } from '../../core/prompt';
import { planOf } from '../plan';
import { policyOf } from '../policy';

/** preSend: has the capabilities completed with a prompt and a schema, if the option is on. */
export async function addPromptHelp(request: IHttpRequestOptions): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	if (!plan.options.includeAgentPrompt) return request;
	plan.steps[0].complete = (offered) => {
		const policy = policyOf(plan, routesIn(offered));
		return policy instanceof HermesError ? policy : { ...offered, ...promptHelp(policy) };
	};
	return request;
}
