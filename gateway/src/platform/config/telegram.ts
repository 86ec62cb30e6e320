import { z } from 'zod';
import { withoutEndSlashes } from '../../../../core/url';
import { baseUrl } from './values';

/** Also as text, which is what `${NAME}` gives. */
const id = z.preprocess(
	(value) => (typeof value === 'string' && /^\s*-?\d+\s*$/.test(value) ? Number(value) : value),
	z.int('must be a numeric id, not a name'),
);

export const telegramSettings = z.strictObject({
	token: z
		.string()
		.trim()
		.regex(/^\d+:[\w-]+$/, 'must be the token from BotFather, such as 123456:ABC-def'),
	chats: z
		.array(id)
		.min(1, 'must name a chat')
		.transform((chats) => [...new Set(chats)]),
	users: z
		.array(z.strictObject({ id, approver: z.string().trim().min(1).optional() }))
		.min(1, 'must name a user'),
	webhook_secret: z
		.string()
		.trim()
		.regex(/^[\w-]{16,256}$/, 'must be 16 to 256 letters, digits, _ or -')
		.optional(),
	api_root: baseUrl.transform(withoutEndSlashes).prefault('https://api.telegram.org'),
});

export type TelegramSettings = z.output<typeof telegramSettings>;
export type TelegramUser = TelegramSettings['users'][number];
