import type { IExecuteSingleFunctions, IHttpRequestOptions } from 'n8n-workflow';
import { planOf } from '../plan';
import { resumeUrlOf } from '../waiting/sleep';

/** preSend: what Execute Action does with an action that needs approval. */
export async function planOnApprovalRequired(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	const mode = this.getNodeParameter('onApprovalRequired', 'returnStatus');
	if (mode !== 'request' && mode !== 'requestAndWait') return request;
	// An agent needs its answer now, and most agents cannot sleep.
	if (mode === 'requestAndWait' && !plan.run.isTool) plan.resumeUrl = resumeUrlOf(this);
	plan.asking = { on_approval: 'execute' };
	return request;
}

/** preSend: Send and Wait only gets a decision. */
export async function planReview(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	// The agent runs a reviewed tool with its own arguments, so an edit would be lost.
	plan.asking = { on_approval: 'report', editable: !plan.run.isTool };
	plan.resumeUrl = resumeUrlOf(this);
	return request;
}
