import { HermesError } from '../../../../core/error';
import { isObject, textOf, type JsonObject } from '../../../../core/json';
import { redactor } from '../../../../core/redact';
import type { HttpAnswer, HttpCall } from '../../platform/http';
import type { Lease } from '../../platform/lease';
import type { ExecutionOutcome } from '../../records/executions/row';
import { failureOf } from '../outcome';
import { callService } from '../retry';
import type { Account } from './account';
import { tokenSource } from './tokens';

/** With a `signInError` it is a 401, since Google has carried nothing out. */
export type Answer = HttpAnswer & { signInError?: HermesError };

export type Google = {
	account: Account;
	/** Never repeats a write that may have been carried out. */
	call(lease: Lease, request: HttpCall): Promise<Answer>;
	failure(answer: Answer): ExecutionOutcome;
};

export function fieldsOf(value: unknown): JsonObject {
	return isObject(value) ? value : {};
}

function isThrottled({ status, body }: HttpAnswer): boolean {
	const reasons = [fieldsOf(fieldsOf(body).error).errors].flat().map((it) => fieldsOf(it).reason);
	return status === 403 && reasons.some((it) => /^(user)?rateLimitExceeded$/i.test(textOf(it)));
}

export function googleClient(account: Account): Google {
	const getToken = tokenSource(account);

	async function call(lease: Lease, request: HttpCall, refused?: string): Promise<Answer> {
		const token = await getToken(refused);
		if (token instanceof HermesError) return { status: 401, body: null, signInError: token };
		const answer = await callService(
			lease,
			{ ...request, headers: { authorization: `Bearer ${token}` } },
			{ isThrottled, isDeduplicated: request.method === 'GET' },
		);
		if (answer.status === 401 && !refused) return call(lease, request, token);
		return redactor([token, refused ?? ''])(answer);
	}

	function failure(answer: Answer): ExecutionOutcome {
		if (answer.signInError) return { status: 'failed', error: answer.signInError.toJSON() };
		const outcome = failureOf(account.label, 'POST', answer);
		const explanation = textOf(fieldsOf(fieldsOf(answer.body).error).message);
		if (outcome.error && explanation) outcome.error.message += ` Google says: ${explanation}`;
		return outcome;
	}

	return { account, call, failure };
}
