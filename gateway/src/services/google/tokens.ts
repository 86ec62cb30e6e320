import { textOf } from '../../../../core/json';
import { tokenSource, type TokenSource } from '../oauth';
import type { Account } from './account';

export function googleTokens(account: Account): TokenSource {
	const { section } = account;
	const remedies = new Map([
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
	const form = {
		grant_type: 'refresh_token',
		client_id: textOf(account.client_id),
		client_secret: textOf(account.client_secret),
		refresh_token: textOf(account.refresh_token),
	};
	return tokenSource(
		{ url: account.oauth_url, form },
		(reason, what) => remedies.get(reason) ?? `Google gave no access token (${what}).`,
	);
}
