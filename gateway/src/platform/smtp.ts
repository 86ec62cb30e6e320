import { hostname } from 'node:os';
import { Readable } from 'node:stream';
import type { SendMailOptions } from 'nodemailer';
import { isLoopback } from '../../../core/url';
import { monotonic } from './clock';
import type { SmtpSettings } from './config/notices';
import { publicUrlOf, type Settings } from './settings';

type MailFailure = {
	/** Only codes: a server's words can quote the message or the login. */
	cause: string;
	/** The server said no for good. */
	isRefused: boolean;
	isLoginRefused: boolean;
	/** It failed before a recipient was named, so any other message would fail too. */
	isAboutServer: boolean;
	/** The server was away, or said to come back later. */
	mayPass: boolean;
	/** The whole message had been handed over, and no answer came. */
	mayHaveGone: boolean;
	refusedRecipients: string[];
};

type SmtpError = { code?: string; responseCode?: number; command?: string };

type Login = { fault: Promise<SmtpError | null>; sharedUntil: number };

/** Long enough for the refusal to be stored, where every later message finds it. */
const REFUSAL_SHARED_MS = 5000;
const logins = new WeakMap<SmtpSettings, Login>();

/** Messages that start together wait for one login and share its failure, or they would lock the account. */
async function afterFirstLogin(
	settings: SmtpSettings,
	logIn: () => Promise<SmtpError | null>,
): Promise<SmtpError | null> {
	const first = logins.get(settings);
	if (first && monotonic() < first.sharedUntil) return (await first.fault) ?? logIn();
	const login = { fault: logIn(), sharedUntil: Infinity };
	logins.set(settings, login);
	const fault = await login.fault;
	login.sharedUntil = fault?.code === 'EAUTH' ? monotonic() + REFUSAL_SHARED_MS : 0;
	return fault;
}

export function domainOf(from: string): string | undefined {
	return /@([\w.-]+)>?$/.exec(from)?.[1];
}

/** In a container the library would greet as [127.0.0.1], which Google's relay refuses. */
function greetingName(gateway: Settings, from: string): string | undefined {
	const names = [URL.parse(publicUrlOf(gateway))?.hostname, hostname(), domainOf(from)];
	return names.find((name) => /\.[a-z]/i.test(name ?? ''));
}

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
	gateway: Settings,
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
		name: greetingName(gateway, from),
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

	const broken = new Promise<SmtpError>((end) => {
		connection.on('error', end).on('end', () => setImmediate(end, { code: 'ECONNECTION' }));
	});
	const step = (
		start: (end: (fault: SmtpError | null) => void) => void,
	): Promise<SmtpError | null> => Promise.race([new Promise(start), broken]);

	const loginFault = await afterFirstLogin(settings, () =>
		step((end) =>
			connection.connect((fault) => {
				if (fault || !user) end(fault ?? null);
				else connection.login({ user, pass: password }, (no) => end(no ?? null));
			}),
		),
	);
	const error =
		loginFault ??
		(await step((end) => {
			/** It is read only once the server has asked for the message. */
			async function* content(): AsyncGenerator<Buffer> {
				const refusal =
					replies.rejectedErrors?.[0] ?? (await confirm?.().catch(() => ({ code: 'ESTOPPED' })));
				if (refusal) return new Promise(() => end(refusal));
				isHandedOver = true;
				yield bytes;
			}
			connection.send(envelope, Readable.from(content()), end);
		}));
	if (!error) return void connection.quit();
	const { code, responseCode = 0, command } = error;
	// 530 asks for a login, and some servers say it only when a recipient is named.
	const isAboutServer = !!loginFault || command === 'MAIL FROM' || responseCode === 530;
	const failure = {
		cause: `${code} ${responseCode || ''}`.trim(),
		isRefused: responseCode >= 500 && !isAboutServer,
		isLoginRefused: code === 'EAUTH',
		isAboutServer,
		mayPass: responseCode
			? responseCode < 500
			: /^E(?:CONNECTION|SOCKET|TIMEDOUT|DNS)$/.test(code ?? ''),
		mayHaveGone: isHandedOver && !(responseCode >= 400 && command === 'DATA'),
		refusedRecipients: replies.rejected ?? [],
	};
	connection.close();
	return failure;
}
