import type { Logger, LogLevel, WebClient, WebClientOptions } from '@slack/web-api';
import type { SlackSettings } from '../../platform/config/notices';
import { sdkFetch } from '../../platform/network';

const ignore = (): void => undefined;

/** The SDK's own lines can hold payloads, and would break the log's JSON. */
export const silentLogger: Logger = {
	debug: ignore,
	info: ignore,
	warn: ignore,
	error: ignore,
	setLevel: ignore,
	setName: ignore,
	getLevel: () => 'error' as LogLevel,
};

/** The outbox does the retrying, so that a notice outlasts a crash. */
export function clientOptions({ api_root }: SlackSettings): WebClientOptions {
	return {
		slackApiUrl: `${api_root}/`,
		retryConfig: { retries: 0 },
		rejectRateLimitedCalls: true,
		timeout: 10_000,
		fetch: sdkFetch,
	};
}

export async function openSlack(settings: SlackSettings): Promise<WebClient> {
	const { WebClient } = await import('@slack/web-api');
	return new WebClient(settings.bot_token, { ...clientOptions(settings), logger: silentLogger });
}

/** Slack's codes for a token or a workspace that takes no calls. */
export const BAD_TOKEN =
	/^(invalid_auth|not_authed|account_inactive|token_revoked|token_expired|not_allowed_token_type|missing_scope|accesslimited|team_access_not_granted)$/;

/** Gives only Slack's code for the error, since the error itself holds the request. */
export function slackCause(error: unknown): string {
	const { data, code } = (error ?? {}) as { data?: { error?: string }; code?: string };
	return data?.error ?? code ?? 'no answer';
}
