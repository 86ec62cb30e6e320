import { isDeepStrictEqual } from 'node:util';
import { NOT_DONE } from '../../../../core/events';
import { isObject, textOf, type Json, type JsonObject } from '../../../../core/json';
import { carriesRefusal, deniesSuccess } from '../../../../core/refusal';
import { isOk, mayHaveActed, N8N_STARTING, type HttpAnswer } from '../../platform/http';
import type { ExecutionOutcome } from '../../records/executions/row';
import { done, forNow, forNowIf, inDoubt, notDone } from '../outcome';

const N8N_NOT_READY = 'Database is not ready!';

function messageIn(body: Json): string {
	return isObject(body) ? textOf(body.message) : '';
}

/** The reason, if the workflow certainly did not start. */
function whyNotStarted(answer: HttpAnswer): string | undefined {
	const { status, body, cause } = answer;
	if (body === N8N_STARTING || (status === 503 && messageIn(body) === N8N_NOT_READY))
		return 'n8n is still starting.';
	// The trigger answers 409 to an id that has started the workflow before.
	if (status === 409 || mayHaveActed(answer)) return undefined;
	if (status === 0) return `n8n could not be reached (${cause}).`;
	if (status === 404) return 'The workflow is not active, or n8n is still starting.';
	if (status === 401)
		return 'The workflow refused the signature. Check both clocks, or republish it.';
	return (status === 422 && messageIn(body)) || `n8n answered HTTP ${status}.`;
}

function whyUnfinished({ status, cause }: HttpAnswer): string {
	if (cause === 'TimeoutError') return 'The workflow did not end within workers.timeout.';
	if (cause) return `The workflow's answer did not arrive whole (${cause}).`;
	if (status === 409) return 'The workflow had received this call before.';
	return status === 500 ? 'The workflow failed midway.' : `n8n answered HTTP ${status}.`;
}

/** A workflow's report that it did nothing. It must name the execution, so that no agent's or provider's text can pass for it. */
function reportedNotDone(items: JsonObject[], id: Json | undefined): string | undefined {
	const reasons = items.map(({ error }) =>
		isObject(error) &&
		error.code === NOT_DONE &&
		isObject(error.details) &&
		error.details.execution_id === id
			? textOf(error.message)
			: undefined,
	);
	return reasons.includes(undefined) ? undefined : reasons[0];
}

/** n8n answers with a list of the last node's items. Anything else is a message of its own. */
export function workflowOutcome(
	answer: HttpAnswer,
	call: JsonObject,
	onlyReads: boolean,
): ExecutionOutcome {
	// A read changes nothing, whatever became of it.
	const unfinished = (why: string, more?: JsonObject): ExecutionOutcome =>
		onlyReads ? notDone('SERVICE_ERROR', why, more) : inDoubt(why, more);
	const details = { service_status: answer.status || undefined };
	const reason = whyNotStarted(answer);
	if (reason) {
		const refusal = notDone('SERVICE_ERROR', reason, details);
		const mayBeStarting = answer.body === N8N_STARTING || answer.status === 404;
		return mayBeStarting ? forNow(refusal) : forNowIf(answer, refusal);
	}
	if (!isOk(answer) || answer.cause) return unfinished(whyUnfinished(answer), details);

	const items = Array.isArray(answer.body) ? answer.body.filter(isObject) : [];
	const reported = reportedNotDone(items, call.id);
	if (reported !== undefined) return notDone(NOT_DONE, reported || 'The workflow did not do it.');
	// "Always Output Data" turns no output into one empty item.
	if (items.every((item) => Object.keys(item).length === 0))
		return unfinished('The workflow ended with no output.');
	const output = items.length === 1 ? items[0] : items;
	if (items.some(({ error }) => (Array.isArray(error) ? error.length > 0 : error)))
		return unfinished("The workflow's output holds an error.", { output });
	// The action's own data, which a workflow may pass on, says nothing about how it went.
	const saysNo = ({ data, ...rest }: JsonObject): boolean =>
		carriesRefusal(isDeepStrictEqual(data, call.data) ? rest : { data, ...rest });
	if (items.some(onlyReads ? deniesSuccess : saysNo))
		return unfinished("The workflow's output says that it did not succeed.", { output });
	// A node that is disabled, or that continued on fail, can pass its input on.
	if (items.some((item) => isDeepStrictEqual(item, call)))
		return unfinished('The workflow ended with the action as its output, unchanged.');
	return done(output);
}
