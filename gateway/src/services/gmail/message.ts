import MailComposer from 'nodemailer/lib/mail-composer/index.js';
import mimeFuncs from 'nodemailer/lib/mime-funcs/index.js';
import { textOf, type JsonObject } from '../../../../core/json';
import { readAddresses, readLine, type Mailbox } from '../google/addresses';
import { invalidData } from '../service';

export type Message = Record<'to' | 'cc' | 'bcc', Mailbox[]> & { subject: string; body: string };

const MAX_RECIPIENTS = 500;
const MAX_SUBJECT_LENGTH = 900;
/** Encoded twice, it stays under the 1 MiB that Gmail takes as JSON. */
const MAX_BODY_BYTES = 500_000;

export function readMessage({ to, cc, bcc, subject, body, ...rest }: JsonObject): {
	message: Message;
	unused: string[];
} {
	const message = {
		to: readAddresses(to, 'data.to'),
		cc: readAddresses(cc, 'data.cc'),
		bcc: readAddresses(bcc, 'data.bcc'),
		subject: readLine(subject, 'data.subject'),
		body: textOf(body).replace(/\r\n?|\n/g, '\r\n'),
	};
	if (message.to.length + message.cc.length + message.bcc.length > MAX_RECIPIENTS)
		throw invalidData(`Gmail takes at most ${MAX_RECIPIENTS} recipients for one message.`);
	if (message.subject.length > MAX_SUBJECT_LENGTH)
		throw invalidData(`data.subject is longer than ${MAX_SUBJECT_LENGTH} characters.`);
	if (Buffer.byteLength(message.body) > MAX_BODY_BYTES)
		throw invalidData(`data.body is larger than ${MAX_BODY_BYTES / 1000} kB.`);
	return { message, unused: Object.keys(rest) };
}

/** The whole message in base64url, as Gmail's `raw`. */
export async function compose({ subject, body, ...recipients }: Message): Promise<string> {
	const mime = new MailComposer({
		// A copy, since the composer rewrites addresses in place.
		...structuredClone(recipients),
		// Left as it is, a mail client would decode it and show what the approver did not see.
		subject: subject.includes('=?') ? mimeFuncs.encodeWord(subject, 'B', 52) : subject,
		text: body,
		textEncoding: 'base64',
		disableFileAccess: true,
		disableUrlAccess: true,
	}).compile();
	// Gmail takes its recipients from the headers.
	mime.keepBcc = true;
	return (await mime.build()).toString('base64url');
}
