import type { SendMailOptions } from 'nodemailer';
import { isLoopback } from '../../../core/url';
import type { SmtpSettings } from './config/notices';

export type MailFailure = {
	/** Only codes: a server's words can quote the message or the login. */
	cause: string;
	/** The server said no for good. */
	isRefused: boolean;
};

/** One connection for one message. Never throws. */
export async function sendMail(
	settings: SmtpSettings,
	message: SendMailOptions,
): Promise<MailFailure | undefined> {
	const { host, port, user, password, from, timeout } = settings;
	const security =
		settings.security ?? (port === 465 ? 'tls' : isLoopback(host) ? 'none' : 'starttls');
	const transport = (await import('nodemailer')).createTransport({
		host,
		port,
		secure: security === 'tls',
		requireTLS: security === 'starttls',
		ignoreTLS: security === 'none',
		auth: user ? { user, pass: password } : undefined,
		connectionTimeout: timeout,
		greetingTimeout: timeout,
		socketTimeout: timeout,
	});
	return transport.sendMail({ from, ...message }).then(
		() => undefined,
		({
			code,
			responseCode = 0,
			command,
		}: {
			code?: string;
			responseCode?: number;
			command?: string;
		}) => ({
			cause: `${code} ${responseCode || ''}`.trim(),
			isRefused: responseCode >= 500 && (command === 'RCPT TO' || command === 'DATA'),
		}),
	);
}
