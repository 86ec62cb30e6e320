import { Readable } from 'node:stream';
import type { SendMailOptions } from 'nodemailer';
import { isLoopback } from '../../../core/url';
import type { SmtpSettings } from './config/notices';

type MailFailure = {
	/** Only codes: a server's words can quote the message or the login. */
	cause: string;
	/** The server said no for good. */
	isRefused: boolean;
	/** The server was away, or said to come back later. */
	mayPass: boolean;
	/** The whole message had been handed over, and no answer came. */
	mayHaveGone: boolean;
	refusedRecipients: string[];
};

type SmtpError = { code?: string; responseCode?: number; command?: string };

/** The message as it is sent. Only Gmail wants the Bcc header, from which it takes those recipients. */
export async function composeMail(
	message: SendMailOptions,
	keepBcc = false,
): Promise<{ bytes: Buffer; from: string | false; to: string[] }> {
	const { default: MailComposer } = await import('nodemailer/lib/mail-composer');
	const mail = new MailComposer({
		...message,
		disableFileAccess: true,
		disableUrlAccess: true,
	}).compile();
	mail.keepBcc = keepBcc;
	return { ...mail.getEnvelope(), bytes: await mail.build() };
}

/**
 * One connection for one message, which goes to all of its recipients or to none. Never throws.
 * `confirm` is the last chance to stop it.
 */
export async function sendMail(
	settings: SmtpSettings,
	message: SendMailOptions,
	confirm?: () => Promise<void>,
): Promise<MailFailure | undefined> {
	const { host, port, user, password, from, timeout } = settings;
	const security =
		settings.security ?? (port === 465 ? 'tls' : isLoopback(host) ? 'none' : 'starttls');
	const { bytes, ...envelope } = await composeMail({ from, ...message });
	const { default: SMTPConnection } = await import('nodemailer/lib/smtp-connection');
	const connection = new SMTPConnection({
		host,
		port,
		secure: security === 'tls',
		requireTLS: security === 'starttls',
		ignoreTLS: security === 'none',
		connectionTimeout: timeout,
		greetingTimeout: timeout,
		socketTimeout: timeout,
	});
	// The library would send to the others when one recipient is refused. It notes refusals in here.
	const replies: typeof envelope & { rejected?: string[]; rejectedErrors?: SmtpError[] } = envelope;
	let isHandedOver = false;

	const error = await new Promise<SmtpError | null>((end) => {
		/** It is read only once the server has asked for the message. */
		async function* content(): AsyncGenerator<Buffer> {
			const refusal =
				replies.rejectedErrors?.[0] ?? (await confirm?.().catch(() => ({ code: 'ESTOPPED' })));
			if (refusal) return new Promise(() => end(refusal));
			isHandedOver = true;
			yield bytes;
		}
		const send = (): void => connection.send(envelope, Readable.from(content()), end);
		connection.on('error', end).on('end', () => setImmediate(end, { code: 'ECONNECTION' }));
		connection.connect((fault) => {
			if (fault) end(fault);
			else if (user) connection.login({ user, pass: password }, (no) => (no ? end(no) : send()));
			else send();
		});
	});
	if (!error) return void connection.quit();
	const { code, responseCode = 0, command } = error;
	const failure = {
		cause: `${code} ${responseCode || ''}`.trim(),
		isRefused: responseCode >= 500 && (command === 'RCPT TO' || command === 'DATA'),
		mayPass: responseCode
			? responseCode < 500
			: /^E(?:CONNECTION|SOCKET|TIMEDOUT|DNS)$/.test(code ?? ''),
		mayHaveGone: isHandedOver && !(responseCode >= 400 && command === 'DATA'),
		refusedRecipients: replies.rejected ?? [],
	};
	connection.close();
	return failure;
}
