import type { IExecuteSingleFunctions, IHttpRequestOptions } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { MAX_TITLE } from '../../core/limits';
import { planOf, type Plan } from '../plan';
import { canSleep, hasResumed, resumeUrlOf } from '../waiting/sleep';

/** preSend: version 2's Title, Review and On Repeat. */
export async function addApprovalOptions(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	if (plan.run.isVersion1 || hasResumed(this)) return request;
	const {
		title,
		review,
		onRepeat = 'approve',
	} = this.getNodeParameter('approvalOptions', {}) as Pick<Plan, 'title' | 'review' | 'onRepeat'>;
	plan.title = [...String(title ?? '').trim()].slice(0, MAX_TITLE).join('') || undefined;
	if (plan.asking && (review === 'batch' || review === 'plan')) plan.review = review;
	if (plan.endpoint === ENDPOINTS.execute)
		plan.onRepeat = ['replay', 'run'].includes(onRepeat) ? onRepeat : 'approve';
	return request;
}

/** preSend: what Execute Action does with an action that needs approval. */
export async function planOnApprovalRequired(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	const mode = this.getNodeParameter('onApprovalRequired', 'returnStatus');
	if (mode !== 'request' && mode !== 'requestAndWait') return request;
	plan.asking = { on_approval: 'execute' };
	if (mode === 'request') return request;
	plan.asksIfPossible = !plan.run.isVersion1;
	if (canSleep(this, plan.run)) plan.resumeUrl = resumeUrlOf(this, plan.run);
	else plan.cannotWait = !plan.run.isVersion1;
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
	plan.resumeUrl = resumeUrlOf(this, plan.run);
	return request;
}
