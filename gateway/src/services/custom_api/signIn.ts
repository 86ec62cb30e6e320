import { z } from 'zod';
import { tokenSource, type TokenSource } from '../oauth';

const text = z.union([z.string().trim().min(1), z.int().transform(String)], 'must be text');

export const oauth2Settings = z.strictObject({
	token_url: z.url({ protocol: /^https?$/, message: 'must be an http:// or https:// address' }),
	client_id: text,
	client_secret: text,
	scope: z.union([z.string(), z.array(z.string()).transform((all) => all.join(' '))]).optional(),
	audience: z.string().optional(),
	client_auth: z.enum(['body', 'basic'], 'must be body or basic').default('body'),
});

/** OAuth2's client credentials grant. */
export function clientTokens(api: string, settings: z.output<typeof oauth2Settings>): TokenSource {
	const { token_url: url, client_id, client_secret, scope, audience, client_auth } = settings;
	const form = {
		grant_type: 'client_credentials',
		...(scope && { scope }),
		...(audience && { audience }),
	};
	const login = Buffer.from([client_id, client_secret].map(encodeURIComponent).join(':'));
	return tokenSource(
		client_auth === 'basic'
			? { url, form, headers: { authorization: `Basic ${login.toString('base64')}` } }
			: { url, form: { ...form, client_id, client_secret } },
		(reason, what) =>
			`${api} gave no access token (${reason || what}). Check services.custom_api.apis.${api}.oauth2.`,
	);
}
