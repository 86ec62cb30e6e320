import type { SendMailOptions } from 'nodemailer';
import { invalidData } from '../../../../core/error';
import { readAddresses, readLine, type Mailbox } from '../../../../core/forms/mailboxes';
import { textOf, type JsonObject } from '../../../../core/json';
import { checkNotMisplaced } from '../misplaced';

export type Message = Record<'to' | 'cc' | 'bcc', Mailbox[]> & { subject: string; body: string };

const MAX_RECIPIENTS = 500;
const MAX_SUBJECT_LENGTH = 900;
/** Encoded twice, it stays under the 1 MiB that Gmail takes as JSON. */
const MAX_BODY_BYTES = 500_000;

export function readMessage({ to, cc, bcc, subject, body, ...rest }: JsonObject): {
	message: Message;
	unused: string[];
} {
	checkNotMisplaced('body', body, rest);
	const message = {
		to: readAddresses(to, 'data.to'),
		cc: readAddresses(cc, 'data.cc'),
		bcc: readAddresses(bcc, 'data.bcc'),
		subject: readLine(subject, 'data.subject'),
		body: textOf(body).replace(/\r\n?|\n/g, '\r\n'),
	};
	if (message.to.length + message.cc.length + message.bcc.length > MAX_RECIPIENTS)
		throw invalidData(`One message may have at most ${MAX_RECIPIENTS} recipients.`);
	if (message.subject.length > MAX_SUBJECT_LENGTH)
		throw invalidData(`data.subject is longer than ${MAX_SUBJECT_LENGTH} characters.`);
	if (Buffer.byteLength(message.body) > MAX_BODY_BYTES)
		throw invalidData(`data.body is larger than ${MAX_BODY_BYTES / 1000} kB.`);
	return { message, unused: Object.keys(rest) };
}

export function readMessageToSend(data: JsonObject): ReturnType<typeof readMessage> {
	const read = readMessage(data);
	if (read.message.to.length === 0) throw invalidData('data.to must have at least one address.');
	return read;
}

/** nodemailer passes `=?…?=` on, and a mail client would decode it into what nobody approved. */
function literalSubject(subject: string): string {
	if (!subject.includes('=?')) return subject;
	// Nine characters of four bytes each still fit the 75 that an encoded word may have.
	const parts = subject.match(/.{1,9}/gsu) ?? [];
	return parts.map((part) => `=?UTF-8?B?${Buffer.from(part).toString('base64')}?=`).join(' ');
}

export function mailOf({ subject, body, ...recipients }: Message): SendMailOptions {
	// A copy, since the composer rewrites addresses in place.
	return {
		...structuredClone(recipients),
		subject: literalSubject(subject),
		text: body,
		textEncoding: 'base64',
	};
}
