import { fieldsOf, textOf } from '../../../../core/json';
import type { HttpAnswer, HttpCall } from '../../platform/http';
import type { Lease } from '../../platform/lease';
import type { ExecutionOutcome } from '../../records/executions/row';
import { callSigned, signInFailure, type SignedAnswer } from '../oauth';
import { failureOf } from '../outcome';
import type { Account } from './account';
import { googleTokens } from './tokens';

export type Google = {
	account: Account;
	/** Never repeats a write that may have been carried out. */
	call(lease: Lease, request: HttpCall): Promise<SignedAnswer>;
	failure(answer: SignedAnswer): ExecutionOutcome;
};

function isThrottled({ status, body }: HttpAnswer): boolean {
	const reasons = [fieldsOf(fieldsOf(body).error).errors].flat().map((it) => fieldsOf(it).reason);
	return status === 403 && reasons.some((it) => /^(user)?rateLimitExceeded$/i.test(textOf(it)));
}

export function googleClient(account: Account): Google {
	const getToken = googleTokens(account);
	const call: Google['call'] = (lease, request) =>
		callSigned(getToken, lease, request, { isThrottled, isDeduplicated: request.method === 'GET' });

	function failure(answer: SignedAnswer): ExecutionOutcome {
		if (answer.signInError) return signInFailure(answer.signInError);
		const outcome = failureOf(account.label, false, answer);
		const explanation = textOf(fieldsOf(fieldsOf(answer.body).error).message);
		if (outcome.error && explanation) outcome.error.message += ` Google says: ${explanation}`;
		return outcome;
	}

	return { account, call, failure };
}
