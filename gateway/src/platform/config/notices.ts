import { z } from 'zod';
import { withoutEndSlashes } from '../../../../core/url';
import { baseUrl, duration } from './values';

export const personOrGroup = z
	.string()
	.trim()
	.toLowerCase()
	.regex(/^[^,]+$/, 'must be one name');
export const emailAddress = z
	.string()
	.trim()
	.toLowerCase()
	.pipe(z.email({ pattern: z.regexes.html5Email, message: 'must be one email address' }));
const approver = z.string().trim().min(1);

const channel = z
	.string('must be a channel in quotes, such as "#approvals"')
	.trim()
	.regex(/^#?[^\s#]{1,80}$/, 'must be a channel, such as "#approvals" or C0123ABCD');

const notify = z.strictObject(
	{
		slack: z.preprocess((value) => (value === undefined ? [] : [value].flat()), z.array(channel)),
		email: z.boolean().default(false),
		telegram: z.boolean().default(false),
	},
	'must say where, as in { slack: "#approvals", email: true }',
);

/** On an approve rule, or as the default under `approvals`. */
export const noticeSettings = {
	notify: notify.optional(),
	remind_after: duration.optional(),
	escalate: z
		.strictObject({
			after: duration,
			to: z.preprocess((value) => [value].flat(), z.array(personOrGroup).min(1)),
			notify: notify.optional(),
		})
		.optional(),
};

export const slackSettings = z.strictObject({
	bot_token: z
		.string()
		.trim()
		.startsWith('xoxb-', 'must be the bot token, which starts with xoxb-'),
	app_token: z
		.string()
		.trim()
		.startsWith('xapp-', 'must be an app-level token, which starts with xapp-'),
	users: z
		.array(
			z.strictObject({
				id: z
					.string()
					.trim()
					.toUpperCase()
					.regex(/^[UW][A-Z\d]+$/, 'must be a member ID, such as U0123ABCD'),
				approver,
			}),
		)
		.refine(
			(users) => new Set(users.map(({ id }) => id)).size === users.length,
			'names one member twice',
		)
		.default([]),
	api_root: baseUrl.transform(withoutEndSlashes).prefault('https://slack.com/api'),
});

export const smtpSettings = {
	host: z.string().trim().min(1),
	port: z.coerce.number().int().min(1).max(65_535).default(587),
	/** By default `tls` on port 465, `none` on this machine, and `starttls` elsewhere. */
	security: z.enum(['tls', 'starttls', 'none']).optional(),
	user: z.string().optional(),
	password: z.string().optional(),
	from: z
		.string()
		.trim()
		.regex(/^[^@\r\n]+@[^\r\n]+$/, 'must be an address, such as Hermes <hermes@example.com>'),
	timeout: duration.prefault('20s'),
};

export const emailSettings = z.strictObject({
	...smtpSettings,
	users: z.array(z.strictObject({ address: emailAddress, approver })).default([]),
});

export type Notify = z.output<typeof notify>;
export type NoticeSettings = z.output<z.ZodObject<typeof noticeSettings>>;
export type SlackSettings = z.output<typeof slackSettings>;
export type SmtpSettings = z.output<z.ZodObject<typeof smtpSettings>>;
