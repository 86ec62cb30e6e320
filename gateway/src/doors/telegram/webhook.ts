import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Update } from 'grammy/types';
import { HermesError } from '../../../../core/error';
import { sha256 } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import type { TelegramSettings } from '../../platform/config/telegram';
import { isOutage } from '../../platform/log';
import { logTelegramFailure, openBot } from './bot';
import { receive } from './receive';

export const WEBHOOK_PATH = '/telegram/webhook';

/** Hashes are compared, so that the time taken tells nothing of the secret. */
function checkSecret({ config }: Gateway, { headers }: FastifyRequest): TelegramSettings {
	const given = String(headers['x-telegram-bot-api-secret-token'] ?? '');
	const { telegram } = config;
	if (telegram?.webhook_secret && sha256(given) === sha256(telegram.webhook_secret))
		return telegram;
	throw new HermesError('AUTHENTICATION_FAILED', 'The webhook secret is missing or wrong.');
}

export function telegramWebhook(app: FastifyInstance, gateway: Gateway): void {
	const body = {
		type: 'object',
		required: ['update_id'],
		properties: { update_id: { type: 'integer' } },
	};
	app.post<{ Body: Update }>(
		WEBHOOK_PATH,
		{
			schema: { hide: true, body },
			onRequest: async (request) => void checkSecret(gateway, request),
		},
		async (request) => {
			const bot = await openBot(checkSecret(gateway, request));
			await receive(gateway, bot, request.body).catch((error: unknown) => {
				if (isOutage(error)) throw error;
				logTelegramFailure(gateway, error);
				throw new HermesError('INTERNAL_ERROR', 'The gateway failed. Its log has the cause.');
			});
			return {};
		},
	);
}
