import { randomUUID } from 'node:crypto';
import { refusal, useGoogle } from './google';

export function email(data = {}, operation = 'send') {
	return {
		action: operation === 'send' ? 'send_email' : 'create_email_draft',
		target_service: 'gmail',
		operation,
		idempotency_key: randomUUID(),
		data: { to: 'ana@example.com', subject: randomUUID(), body: 'Hello', ...data },
	};
}

function decodeWords(text) {
	return text
		.replace(/\?=\s+=\?/g, '?==?')
		.replace(/=\?UTF-8\?B\?(.*?)\?=/g, (_, word) => Buffer.from(word, 'base64').toString());
}

/** Undefined for what is no RFC 2822 message in base64url. */
function parse(raw) {
	const text = Buffer.from(raw, 'base64url').toString();
	if (!/^[\w-]+=*$/.test(raw) || /[^\p{ASCII}]|(?<!\r)\n|^.{999}/mu.test(text)) return undefined;
	const [head, ...rest] = text.split('\r\n\r\n');
	const lines = head.replace(/\r\n(?=[ \t])/g, '').split('\r\n');
	const headers = Object.fromEntries(
		lines
			.map((line) => /^(.*?): *(.*)$/.exec(line))
			.map(([, name, value]) => [name.toLowerCase(), decodeWords(value)]),
	);
	const encoding = headers['content-transfer-encoding'] === 'base64' ? 'base64' : 'utf8';
	return { ...headers, body: Buffer.from(rest.join('\r\n\r\n'), encoding).toString() };
}

/** With `keepsDrafts`, a draft stays around its sent message, as Gmail's sometimes does. */
function gmailApi({ method, path, body }, { drafts, sent, keepsDrafts }) {
	const [, below] = /^\/gmail\/v1\/users\/me\/drafts\/?(.*)$/.exec(path);
	function show(id) {
		const { messageId, labelIds } = drafts.get(id);
		return { body: { id, message: { id: messageId, threadId: 't1', labelIds } } };
	}
	const withDraft = (id, act) => () => (drafts.has(id) ? act(id) : refusal(404, 'notFound'));
	function create() {
		const [id, mail] = [`r-${randomUUID()}`, parse(body.message.raw)];
		if (!mail) return refusal(400, 'invalidArgument');
		drafts.set(id, { mail, messageId: randomUUID(), labelIds: ['DRAFT'] });
		return show(id);
	}
	function send(id) {
		const { mail, labelIds } = drafts.get(id);
		if (!labelIds.includes('DRAFT')) return refusal(400, 'invalidArgument', 'Message not a draft');
		if (!mail.to && !mail.cc && !mail.bcc) return refusal(400, 'invalidArgument');
		const messageId = `m${sent.push(mail)}`;
		if (keepsDrafts) drafts.set(id, { mail, messageId, labelIds: ['SENT'] });
		else drafts.delete(id);
		return { body: { id: messageId, threadId: 't1', labelIds: ['SENT'] } };
	}
	function remove(id) {
		const { mail, labelIds } = drafts.get(id);
		if (labelIds.includes('SENT')) sent.splice(sent.indexOf(mail), 1);
		drafts.delete(id);
		return { status: 204 };
	}
	if (method === 'GET') return ['get', withDraft(below, show)];
	if (method === 'DELETE') return ['delete', withDraft(below, remove)];
	return below === 'send' ? ['send', withDraft(body.id, send)] : ['create', create];
}

export function useGmail() {
	const emptyState = () => ({ drafts: new Map(), sent: [], keepsDrafts: false });
	return useGoogle('gmail', gmailApi, emptyState, { resend_after: '500ms' });
}
