import { HermesError } from '../../../core/error';
import { fieldsOf, textOf } from '../../../core/json';
import { redactor } from '../../../core/redact';
import { monotonic } from '../platform/clock';
import { isOk, type HttpAnswer, type HttpCall } from '../platform/http';
import type { Lease } from '../platform/lease';
import type { ExecutionOutcome } from '../records/executions/row';
import { forNowIf } from './outcome';
import { callService, type RetryRules } from './retry';

const EXPIRY_MARGIN_MS = 60_000;
/** For a token that names no lifetime. One that ends sooner is refused, and replaced then. */
const USUAL_SECONDS = 3600;

/** Gives an access token other than the `refused` one, or the reason why there is none. */
export type TokenSource = (refused?: string) => Promise<string | HermesError>;

/** With a `signInError` it is a 401, since that try has carried nothing out. */
export type SignedAnswer = HttpAnswer & { signInError?: HermesError };

/** `explain` is given OAuth's name for the refusal, and what the server did. */
export function tokenSource(
	request: Pick<HttpCall, 'url' | 'form' | 'headers'>,
	explain: (reason: string, what: string) => string,
): TokenSource {
	let cached: { token: string; expiresAt: number } | undefined;
	let refreshing: ReturnType<TokenSource> | undefined;

	async function refresh(): ReturnType<TokenSource> {
		const call = { ...request, method: 'POST', timeoutMs: 10_000 };
		const answer = await callService(undefined, call, { isDeduplicated: true });
		const grant = fieldsOf(answer.body);
		const token = isOk(answer) && textOf(grant.access_token);
		if (!token) {
			// Not the body, which can hold a token.
			const reason = /^[a-z_]{1,40}$/.exec(textOf(grant.error))?.[0] ?? '';
			const message = explain(reason, answer.cause ?? `HTTP ${answer.status}`);
			return new HermesError('SERVICE_ERROR', message, { service_status: answer.status, reason });
		}
		const lifeMs = (Number(grant.expires_in) || USUAL_SECONDS) * 1000;
		cached = { token, expiresAt: monotonic() + lifeMs - Math.min(EXPIRY_MARGIN_MS, lifeMs / 2) };
		return token;
	}

	return async (refused) => {
		if (cached?.token === refused) cached = undefined;
		if (cached && cached.expiresAt > monotonic()) return cached.token;
		return (refreshing ??= refresh().finally(() => (refreshing = undefined)));
	};
}

export function signInFailure(error: HermesError): ExecutionOutcome {
	const answer = { status: Number(error.details.service_status), body: null };
	return forNowIf(answer, { status: 'failed', error: error.toJSON() });
}

/** As `callService`, with a token that is replaced once if it is refused. */
export async function callSigned(
	getToken: TokenSource,
	lease: Lease,
	call: HttpCall,
	rules: RetryRules,
	refused?: string,
): Promise<SignedAnswer> {
	const token = await getToken(refused);
	if (token instanceof HermesError) return { status: 401, body: null, signInError: token };
	const headers = { ...call.headers, authorization: `Bearer ${token}` };
	const answer = await callService(lease, { ...call, headers }, rules);
	if (answer.status !== 401 || refused) return redactor([token, refused ?? ''])(answer);
	const again = await callSigned(getToken, lease, call, rules, token);
	return { ...again, wasInDoubt: (answer.wasInDoubt && !again.isReplay) || again.wasInDoubt };
}
