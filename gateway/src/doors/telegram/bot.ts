import type { Api, ApiClientOptions, GrammyError } from 'grammy';
import { messageOf } from '../../../../core/error';
import type { Pace } from '../../../../core/retry';
import type { Gateway } from '../../flows/gateway';
import type { TelegramSettings } from '../../platform/config/telegram';
import { isOutage, logFailure } from '../../platform/log';
import { sdkFetch } from '../../platform/network';

/** Ids of updates and messages mean something only to one bot, so what is stored names it. */
export type Bot = { id: string; api: Api; settings: TelegramSettings };

export const RETRY_PACE: Pace = { shortestMs: 500, share: 1, longestMs: 30_000 };
export const NO_PREVIEWS = { link_preview_options: { is_disabled: true } };

export async function openBot(settings: TelegramSettings, timeoutSeconds = 10): Promise<Bot> {
	const { Api } = await import('grammy');
	const api = new Api(settings.token, {
		apiRoot: settings.api_root,
		timeoutSeconds,
		fetch: sdkFetch as unknown as ApiClientOptions['fetch'],
	});
	return { id: settings.token.split(':')[0], api, settings };
}

/** The error itself is never logged: it holds the URL, and so the token, and the text that was sent. */
export function logTelegramFailure(gateway: Gateway, error: unknown): void {
	if (isOutage(error)) return logFailure(gateway, error, {}, 'Telegram waits for the database');
	const newChatId = (error as Partial<GrammyError>).parameters?.migrate_to_chat_id;
	const fields = { cause: gateway.redact(messageOf(error)), new_chat_id: newChatId };
	gateway.log.warn(fields, 'A Telegram call failed');
}

export function retryAfterMs(error: unknown): number {
	return ((error as Partial<GrammyError>).parameters?.retry_after ?? 0) * 1000;
}
