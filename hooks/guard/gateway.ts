// The guard's calls to the gateway.
import { randomUUID } from 'node:crypto';
import { sleep } from 'n8n-workflow';
import type { HermesAction } from '../../core/action';
import { approvalPath, RESERVATIONS_ENDPOINT } from '../../core/api';
import { HermesError } from '../../core/error';
import { fieldsOf, isObject, textOf, type JsonObject } from '../../core/json';
import { checkLength, checkValue } from '../../core/limits';
import type { Clearance } from '../../core/policy';
import { normalizeResponse } from '../../core/response';
import { IN_DOUBT, isHermesResult, refusalOutcome, type Outcome } from '../../core/result';
import { isRetryable } from '../../core/retry';
import { callApi } from '../callApi';
import { wouldLoseResult } from '../n8nInternals';
import type { Call } from './call';
import { onRepeatFor, type Guard } from './settings';

const REPORT_WAITS_MS = [250, 1000, 4000];

export const canSleep = ({ n8n, isOwnRun }: Guard): boolean => isOwnRun && !wouldLoseResult(n8n);

function unreachable(refusal?: string): HermesError {
	const cause = refusal ?? 'The gateway did not answer, or is older than this node.';
	return new HermesError('HERMES_API_ERROR', `Nothing was done. ${cause}`);
}

/** `valid` if the call is reserved, and may run once. */
export async function reserve(
	guard: Guard,
	call: Call,
	action: HermesAction,
	facts: JsonObject,
	{ approvalRule, message, allowRule }: Clearance,
): Promise<Outcome> {
	const { n8n, credential, title } = guard;
	const onRepeat = onRepeatFor(guard, call.tool);
	const body = {
		...action,
		tool: { ...action.tool, allowed: allowRule ? true : undefined },
		facts,
		lookups: call.found.flatMap(({ read }) => read ?? []),
		turns: call.turns,
		requires_approval: !!approvalRule,
		reason: message,
		title,
		approval_id: call.approvalId,
		correlation_id: n8n.getExecutionId(),
		...(onRepeat === 'run' ? { idempotency_key: randomUUID() } : onRepeat),
		callback_url: canSleep(guard) ? n8n.getWorkflowDataProxy(0).$execution.resumeUrl : undefined,
	};
	const reply = await callApi(n8n, 'POST', RESERVATIONS_ENDPOINT, body, credential);
	if (!isHermesResult(reply.body) || reply.statusCode === 404)
		return refusalOutcome(unreachable(reply.refusal));
	return normalizeResponse(reply, RESERVATIONS_ENDPOINT);
}

/** The request for approval as it stands. Throws a HermesError if the gateway does not say. */
export async function fetchApproval({ n8n, credential }: Guard, id: string): Promise<JsonObject> {
	const path = approvalPath(id);
	const { statusCode, body, refusal } = await callApi(n8n, 'GET', path, undefined, credential);
	if (statusCode === 200 && isObject(body) && isObject(fieldsOf(body.action).data)) return body;
	throw unreachable(refusal);
}

export function reportOf({ status, result: output, error }: Outcome): JsonObject {
	const isUnfit = checkValue({ result: { output } }) ?? checkLength(JSON.stringify(output ?? null));
	const message = textOf(error?.message).replace(` ${IN_DOUBT}`, '');
	return { status, result: { output: isUnfit ? '(too long to keep)' : output }, message };
}

/** Tries a few times, and then gives up in silence. */
export async function deliver(
	{ n8n, credential }: Guard,
	path: string,
	body: object,
): Promise<void> {
	for (const waitMs of [...REPORT_WAITS_MS, 0]) {
		const reply = await callApi(n8n, 'POST', path, body, credential);
		if (reply.statusCode !== 0 && !isRetryable(reply)) return;
		await sleep(waitMs);
	}
}

/** If it never arrives, the gateway puts the call under Unclear. */
export async function report(guard: Guard, id: string, outcome: Outcome): Promise<void> {
	const path = `${RESERVATIONS_ENDPOINT}/${encodeURIComponent(id)}/outcome`;
	await deliver(guard, path, reportOf(outcome));
}
