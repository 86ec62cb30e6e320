import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { n8n } from './n8n';

const PLAIN = '("TEXT" "PLAIN" ("CHARSET" "utf-8") NIL NIL "8BIT" 1 1)';

/** As much of RFC 3501 as n8n's email trigger uses, for one mailbox, and a credential for it. */
export async function startImap() {
	const [mails, sockets] = [[], new Set()];
	const numbersIn = (set) =>
		set.split(',').flatMap((range) => {
			const [from, to = from] = range.replace('*', mails.length).split(':').map(Number);
			return mails.map((_, index) => index + 1).filter((uid) => uid >= from && uid <= to);
		});
	const answers = {
		CAPABILITY: () => ['CAPABILITY IMAP4rev1 IDLE'],
		LIST: (_, name) => [name === '""' ? 'LIST (\\Noselect) "/" ""' : 'LIST () "/" INBOX'],
		SELECT: () => [
			'FLAGS (\\Seen)',
			`${mails.length} EXISTS`,
			'OK [UIDVALIDITY 1] ok',
			`OK [UIDNEXT ${mails.length + 1}] ok`,
		],
		SEARCH: () => [
			['SEARCH', ...numbersIn('1:*').filter((uid) => !mails[uid - 1].isSeen)].join(' '),
		],
		FETCH: (set) =>
			numbersIn(set).map((uid) => {
				const { source } = mails[uid - 1];
				const about = `UID ${uid} FLAGS () INTERNALDATE "01-Jan-2027 09:00:00 +0000" BODYSTRUCTURE ${PLAIN}`;
				return `${uid} FETCH (${about} BODY[] {${Buffer.byteLength(source)}}\r\n${source})`;
			}),
		STORE: (set) => numbersIn(set).flatMap((uid) => ((mails[uid - 1].isSeen = true), [])),
	};
	const server = createServer((socket) => {
		let idleTag;
		sockets.add(socket.on('error', () => socket.destroy()));
		socket.write('* OK ready\r\n');
		createInterface({ input: socket, crlfDelay: Infinity })
			.on('error', () => socket.destroy())
			.on('line', (line) => {
				const [tag, command, ...rest] = line.replace(' UID ', ' ').split(' ');
				if (command === 'IDLE') return ((idleTag = tag), socket.write('+ idling\r\n'));
				const lines = (answers[command]?.(...rest) ?? []).map((answer) => `* ${answer}\r\n`);
				socket.write(`${lines.join('')}${tag === 'DONE' ? idleTag : tag} OK done\r\n`);
			});
	});
	await once(server.listen(0, '127.0.0.1'), 'listening');
	const { port } = server.address();
	const account = { host: '127.0.0.1', port, secure: false, user: 'pay', password: 'unused' };
	return {
		credentials: { imap: await n8n.createCredential('Mailbox', 'imap', account) },
		deliver(subject, text) {
			const headers = `From: billing@supplier.example\r\nSubject: ${subject}\r\nContent-Type: text/plain; charset=utf-8`;
			mails.push({ source: `${headers}\r\n\r\n${text}\r\n` });
			for (const socket of sockets) socket.write(`* ${mails.length} EXISTS\r\n`);
		},
		close() {
			server.close();
			for (const socket of sockets) socket.destroy();
		},
	};
}
