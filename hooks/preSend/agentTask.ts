import type { PreSendAction } from 'n8n-workflow';
import { HermesError } from '../../core/error';
import { parseJson } from '../../core/extract/parse';
import type { Json } from '../../core/json';
import { parseList } from '../../core/patterns';
import { refused } from '../job';
import { wouldLoseResult } from '../n8nInternals';
import { textParameter } from '../options';
import { cannotWait, resumeUrlOf } from '../waiting/sleep';
import { ASKS_NOBODY, lastPreSend } from './hook';
import { prepareById, sending } from './request';

/** preSend: puts the task into the request. With `waits`, the execution sleeps until the task has ended. */
export function prepareTask({ waits }: { waits: boolean }): PreSendAction {
	return lastPreSend((item) => {
		const { n8n, run } = item;
		// As a tool the node does not wait. It returns the task, which can be looked up later.
		const resumeUrl = waits && !run.isTool ? resumeUrlOf(item) : undefined;
		if (resumeUrl && wouldLoseResult(n8n)) return { decisions: [refused(cannotWait())] };
		const asking = { ...ASKS_NOBODY, resumeUrl };
		const schema = parseJson(textParameter(n8n, 'answerSchema'), 'Answer Schema');
		if (schema instanceof HermesError)
			return { decisions: [refused(new HermesError('INVALID_SCHEMA', schema.message))], asking };
		const routes = parseList(n8n.getNodeParameter('taskRoutes', '') as string | string[]);
		const body = {
			prompt: textParameter(n8n, 'prompt'),
			schema,
			context: (n8n.getNodeParameter('taskContext', '') || undefined) as Json | undefined,
			routes: routes.length > 0 ? routes : undefined,
			role: textParameter(n8n, 'taskRole').trim() || undefined,
			callback_url: resumeUrl,
		};
		return { ...sending(item, { body, isRepeatable: true }), asking };
	});
}

/** preSend: puts a person's reply into the request. */
export const prepareReply = prepareById('agentTaskId', ({ n8n }) => {
	const question_id = textParameter(n8n, 'questionId').trim() || undefined;
	return JSON.stringify({ text: textParameter(n8n, 'replyText'), question_id });
});
