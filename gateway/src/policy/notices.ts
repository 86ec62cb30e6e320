import type { NoticeSettings, Notify } from '../platform/config/notices';
import { peopleIn, type GatewayPolicy, type Rule } from './schema';

export type Noticing = { config: { approvals: NoticeSettings; policy: GatewayPolicy } };

/** If the config has no `notify`, only Telegram is told, if there is a bot. */
const DEFAULT_NOTIFY: Notify = { slack: [], email: false, telegram: true };

/** A rule's own settings, with the defaults for those that it leaves out. */
function settingsOf(
	{ config: { approvals } }: Noticing,
	rule: NoticeSettings,
): NoticeSettings & { notify: Notify } {
	return {
		notify: rule.notify ?? approvals.notify ?? DEFAULT_NOTIFY,
		remind_after: rule.remind_after ?? approvals.remind_after,
		escalate: rule.escalate ?? approvals.escalate,
	};
}

function merged(all: Notify[]): Notify {
	return {
		slack: [...new Set(all.flatMap(({ slack }) => slack))],
		email: all.some(({ email }) => email),
		telegram: all.some(({ telegram }) => telegram),
	};
}

type Notices = {
	notify: Notify;
	/** The earliest of the rules' times, in milliseconds after the request. */
	remindAfter?: number;
	escalations: Array<{ after: number; to: string[]; notify: Notify }>;
};

/** Who is told of a request that these rules hold, or that no rule names. */
export function noticesFor(gateway: Noticing, demands: Rule[]): Notices {
	const all = (demands.length > 0 ? demands : [{}]).map((rule) => settingsOf(gateway, rule));
	const reminders = all.flatMap(({ remind_after }) => remind_after ?? []);
	return {
		notify: merged(all.map(({ notify }) => notify)),
		remindAfter: reminders.length > 0 ? Math.min(...reminders) : undefined,
		escalations: all.flatMap(({ escalate, notify }) =>
			escalate
				? {
						after: escalate.after,
						to: peopleIn(escalate.to, gateway.config.policy.groups),
						notify: escalate.notify ?? notify,
					}
				: [],
		),
	};
}

/** The rules as they stand once a request has waited this long: those to whom it has escalated may decide too. */
export function afterWaiting(gateway: Noticing, demands: Rule[], waitedMs: number): Rule[] {
	return demands.map((rule) => {
		const [escalation] = rule.approvers ? noticesFor(gateway, [rule]).escalations : [];
		if (!escalation || waitedMs < escalation.after) return rule;
		return { ...rule, approvers: [...new Set([...(rule.approvers ?? []), ...escalation.to])] };
	});
}

type Channels = Partial<Record<keyof Notify, unknown>>;

export function channelsNotSetUp(config: Channels, askers: NoticeSettings[]): string[] {
	const asked = merged(
		askers.flatMap(({ notify, escalate }) => [notify ?? [], escalate?.notify ?? []].flat()),
	);
	const channels = { slack: asked.slack.length > 0, email: asked.email, telegram: asked.telegram };
	return (['slack', 'email', 'telegram'] as const).filter(
		(name) => channels[name] && !config[name],
	);
}

/** Names each channel that is asked for and not set up, since nobody would be told. */
export function missingChannels({ config }: Noticing & { config: Channels }): string[] {
	return channelsNotSetUp(config, [config.approvals, ...config.policy.rules]).map(
		(name) => `notify asks for ${name}, but the config has no "${name}" section.`,
	);
}
