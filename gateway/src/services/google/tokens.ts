import { HermesError } from '../../../../core/error';
import { isObject, textOf } from '../../../../core/json';
import { monotonic } from '../../platform/clock';
import { isOk, type HttpAnswer } from '../../platform/http';
import { callService } from '../retry';
import type { Account } from './account';

const EXPIRY_MARGIN_MS = 60_000;

/** Gives an access token other than the `refused` one, or the reason why there is none. */
export type TokenSource = (refused?: string) => Promise<string | HermesError>;

function signInError({ section }: Account, { status, cause, body }: HttpAnswer): HermesError {
	const reason = isObject(body) ? textOf(body.error) : '';
	const messages = new Map([
		[
			'invalid_grant',
			`Google's refresh token has expired or was revoked. Authorize the account again, put the new token in ${section}.refresh_token and restart the gateway.`,
		],
		[
			'invalid_client',
			`Google does not know this OAuth client. Check ${section}.client_id and client_secret.`,
		],
		[
			'unauthorized_client',
			`${section}.refresh_token belongs to another OAuth client. Authorize again with this client_id.`,
		],
	]);
	const message =
		messages.get(reason) ?? `Google gave no access token (${cause ?? `HTTP ${status}`}).`;
	// Not the body, which can hold a token.
	return new HermesError('SERVICE_ERROR', message, { service_status: status, reason });
}

export function tokenSource(account: Account): TokenSource {
	let cached: { token: string; expiresAt: number } | undefined;
	let refreshing: ReturnType<TokenSource> | undefined;

	async function refresh(): ReturnType<TokenSource> {
		const form = {
			grant_type: 'refresh_token',
			client_id: textOf(account.client_id),
			client_secret: textOf(account.client_secret),
			refresh_token: textOf(account.refresh_token),
		};
		const answer = await callService(
			undefined,
			{ method: 'POST', url: account.oauth_url, form, timeoutMs: 10_000 },
			{ isDeduplicated: true },
		);
		const grant = isOk(answer) && isObject(answer.body) ? answer.body : {};
		const token = textOf(grant.access_token);
		if (!token) return signInError(account, answer);
		cached = { token, expiresAt: monotonic() + Number(grant.expires_in) * 1000 - EXPIRY_MARGIN_MS };
		return token;
	}

	return async (refused) => {
		if (cached?.token === refused) cached = undefined;
		if (cached && cached.expiresAt > monotonic()) return cached.token;
		return (refreshing ??= refresh().finally(() => (refreshing = undefined)));
	};
}
