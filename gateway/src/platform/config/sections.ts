import { z } from 'zod';
import { agentSchema } from './agentTasks';
import { hostList } from './hosts';
import { emailSettings, noticeSettings, slackSettings } from './notices';
import { telegramSettings } from './telegram';
import { duration, section, timeZone } from './values';

const KEYS_KEPT_MS = 30 * 86_400_000;

/** All of the config but `policy` and `services`, which the floors above describe. */
export const gatewaySections = {
	time_zone: timeZone.optional(),
	agent: agentSchema.optional(),
	telegram: telegramSettings.optional(),
	slack: slackSettings.optional(),
	email: emailSettings.optional(),
	approvals: section({ expire_after: duration.prefault('24h'), ...noticeSettings }),
	audit: section({ purge_payloads_after: duration.optional() }),
	callbacks: section({ allowed_hosts: hostList.optional() }),
	// Below the node's 30 seconds, so that the caller hears the outcome.
	workers: section({ timeout: duration.prefault('25s') }),
	requests: section({
		per_minute: z.int('must be a whole number').positive('must be above zero').optional(),
		timeout: duration.refine((time) => time <= 3_600_000, 'must be 1h or less').prefault('30s'),
	}),
	metrics: section({
		token: z.string().trim().min(16, 'must have 16 characters or more').optional(),
	}),
	retention: duration
		.refine(
			(time) => time >= KEYS_KEPT_MS,
			'must be 30d or more, since idempotency keys last that long',
		)
		.prefault('30d'),
};

export type GatewaySections = z.output<z.ZodObject<typeof gatewaySections>>;
