import type { Rest } from '../../records/rests';

const AT_THE_SERVER = 'Check the mail server, user, password and sender under';

/** What does not work and what to do, by the rest's subject. */
const OF_ALL: Record<string, [string, string]> = {
	email: ['No notices are going out by email', `${AT_THE_SERVER} "email" in the config.`],
	slack: ['No notices are going out to Slack', 'Check "slack.bot_token" in the config.'],
	telegram: ['No notices are going out to Telegram', 'Check "telegram.token" in the config.'],
	'slack.app_token': ['The buttons in Slack do not work', 'Check "slack.app_token" in the config.'],
	'services.email': [
		'The emails that agents ask for are not being sent',
		`${AT_THE_SERVER} "services.email" in the config.`,
	],
};

const FOR_ONE: Record<string, string> = {
	email: 'Check the address and its mailbox.',
	slack: 'Check that the channel exists, and write /invite @Hermes in it.',
	telegram: 'Check that the bot is in that chat, and is not blocked there.',
};

export function faultInWords({ subject, cause }: Rest): { what: string; remedy: string } {
	const [channel] = subject.split(':');
	const [what, remedy] = OF_ALL[subject] ?? [
		`Notices are not reaching ${subject.slice(channel.length + 1)}`,
		FOR_ONE[channel],
	];
	return { what: `${what} (${cause}).`, remedy };
}
