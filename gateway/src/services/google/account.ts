import { z } from 'zod';
import { sha256 } from '../../../../core/json';
import { baseUrl } from '../../platform/config/values';

const CREDENTIALS = ['client_id', 'client_secret', 'refresh_token'] as const;
const credential = z.string().trim().nullish();

/** The config keys that every Google service has, besides its `base_url`. */
export const accountKeys = {
	client_id: credential,
	client_secret: credential,
	refresh_token: credential,
	oauth_url: baseUrl.default('https://oauth2.googleapis.com/token'),
};

type AccountSettings = z.output<z.ZodObject<typeof accountKeys>> & { base_url: string };
/** `section` is where it is in the config, such as services.gmail. */
export type Account = AccountSettings & { label: string; section: string };

export function missingKeys(account: Account): string | undefined {
	const missing = CREDENTIALS.filter((key) => !account[key]);
	return missing.map((key) => `${account.section}.${key}`).join(', ') || undefined;
}

/** A hash that tells accounts apart, since another account's 404 says nothing about an earlier try. */
export function markOf(account: Account, url: string): string {
	return sha256(`${url} ${account.refresh_token}`).slice(0, 16);
}
