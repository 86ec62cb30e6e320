import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { n8n } from './n8n';

/** Saves a workflow of `examples/`. `changes` maps a node's name to its `credentials` or `url`. */
export function importExample(file, changes) {
	const example = JSON.parse(readFileSync(`examples/${file}.json`, 'utf8'));
	for (const [name, { credentials, url }] of Object.entries(changes)) {
		const node = example.nodes.find((it) => it.name === name);
		if (credentials) node.credentials = credentials;
		if (url) node.parameters.url = url;
	}
	return n8n.createWorkflow(example);
}

function readMail(lines) {
	const blank = lines.indexOf('');
	const quoted = lines.slice(blank + 1).join('\n');
	const body = decodeURIComponent(
		quoted.replaceAll('=\n', '').replaceAll('%', '%25').replaceAll('=', '%'),
	);
	return { headers: lines.slice(0, blank), body };
}

/** A loopback SMTP server that keeps each quoted-printable message, and a credential for it. */
export async function startMailbox() {
	const mails = [];
	const server = createServer((socket) => {
		let lines;
		socket.on('error', () => socket.destroy()).write('220 ready\r\n');
		createInterface({ input: socket, crlfDelay: Infinity }).on('line', (line) => {
			if (lines && line !== '.') return lines.push(line);
			if (lines) mails.push(readMail(lines));
			lines = line === 'DATA' ? [] : undefined;
			socket.write(lines ? '354 go on\r\n' : '250 ok\r\n');
		});
	});
	await once(server.listen(0, '127.0.0.1'), 'listening');
	const address = { host: '127.0.0.1', port: server.address().port, secure: false };
	const smtp = await n8n.createCredential('Mail', 'smtp', address);
	return { mails, credentials: { smtp }, close: () => server.close() };
}
