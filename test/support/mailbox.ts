import { once } from 'node:events';
import PostalMime from 'postal-mime';
import { SMTPServer } from 'smtp-server';

/**
 * A real SMTP server on loopback. `onRecipient` and `onMessage` may give a reply code to refuse
 * with, 'hang' to never answer, or 'drop' to cut the connection.
 */
export async function startMailbox() {
	const mailbox = {
		mails: [],
		logins: [],
		onRecipient: () => undefined,
		onMessage: () => undefined,
	};
	function answer(verdict, done) {
		if (verdict === 'drop')
			for (const connection of server.connections) connection._socket.destroy();
		else if (verdict !== 'hang')
			done(verdict && Object.assign(new Error('Not now'), { responseCode: verdict }));
	}
	const server = new SMTPServer({
		allowInsecureAuth: true,
		disabledCommands: ['STARTTLS'],
		disableReverseLookup: true,
		closeTimeout: 1,
		onAuth({ username, password }, { hostNameAppearsAs }, done) {
			mailbox.logins.push({ password, greeting: hostNameAppearsAs });
			done(password === 'mail-password' ? null : new Error('No'), { user: username });
		},
		onRcptTo: ({ address }, _, done) => answer(mailbox.onRecipient(address), done),
		async onData(stream, { envelope }, done) {
			const chunks = await stream.toArray().catch(() => undefined);
			if (!chunks) return;
			const mail = await PostalMime.parse(Buffer.concat(chunks));
			const verdict = mailbox.onMessage(mail);
			if (typeof verdict !== 'number')
				mailbox.mails.push({ ...mail, recipients: envelope.rcptTo.map(({ address }) => address) });
			answer(verdict, done);
		},
	});
	server.on('error', () => undefined);
	await once(server.listen(0, '127.0.0.1'), 'listening');
	const settings = {
		host: '127.0.0.1',
		port: server.server.address().port,
		user: 'hermes',
		password: 'mail-password',
		from: 'Hermes <hermes@example.com>',
		timeout: '1s',
	};
	return Object.assign(mailbox, {
		settings,
		close: () => new Promise((resolve) => server.close(resolve)),
	});
}
