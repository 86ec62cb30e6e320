import type { IExecuteSingleFunctions, IHttpRequestOptions, PreSendAction } from 'n8n-workflow';
import { HermesError } from '../../core/error';
import { parseJson } from '../../core/extract/parse';
import type { Json } from '../../core/json';
import { parseList } from '../../core/patterns';
import { refusalOutcome } from '../../core/result';
import { textParameter } from '../options';
import { planOf } from '../plan';
import { resumeUrlOf } from '../waiting/sleep';

/** preSend: puts the task into the request. With `waits`, the execution sleeps until it has ended. */
export function withTask(waits: boolean): PreSendAction {
	return async function (request) {
		const plan = planOf(request);
		const [step] = plan.steps;
		const schema = parseJson(textParameter(this, 'answerSchema'), 'Answer Schema');
		if (schema instanceof HermesError) {
			plan.steps = [{ outcome: refusalOutcome(new HermesError('INVALID_SCHEMA', schema.message)) }];
			return request;
		}
		// As a tool the node does not wait. It returns the task, which can be looked up later.
		if (waits && !plan.run.isTool) plan.resumeUrl = resumeUrlOf(this, plan.run);
		const context = (this.getNodeParameter('taskContext', '') || undefined) as Json | undefined;
		const routes = parseList(this.getNodeParameter('taskRoutes', '') as string | string[]);
		const body = {
			prompt: textParameter(this, 'prompt'),
			schema,
			context,
			routes: routes.length > 0 ? routes : undefined,
			role: textParameter(this, 'taskRole').trim() || undefined,
			callback_url: plan.resumeUrl,
		};
		Object.assign(step.request ?? {}, { body, isRepeatable: true });
		step.awaitsRecord = plan.resumeUrl !== undefined;
		return request;
	};
}

/** preSend: puts a person's reply into the request. */
export async function withReply(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const question_id = textParameter(this, 'questionId').trim() || undefined;
	const body = JSON.stringify({ text: textParameter(this, 'replyText'), question_id });
	Object.assign(planOf(request).steps[0].request ?? {}, { body });
	return request;
}
