import { execFileSync } from 'node:child_process';
import { startN8n } from './instance';
import { resultPath } from './results';

/** Writes a certificate for 127.0.0.1, and gives its key. */
function makeCertificate(file) {
	const command =
		'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout - -out';
	return execFileSync('openssl', [...command.split(' '), file], { stdio: 'pipe' }).toString();
}

export default async function startSharedN8n() {
	const certificate = resultPath('trusted.pem');
	const key = makeCertificate(certificate);
	// The most talkative level, so that a test for leaked secrets sees every line.
	const instance = await startN8n({ N8N_LOG_LEVEL: 'debug', NODE_EXTRA_CA_CERTS: certificate });
	globalThis.sharedN8n = instance;
	const { url, logFile, client } = instance;
	process.env.HERMES_SHARED_N8N = JSON.stringify({
		url,
		logFile,
		cookie: client.cookie,
		certificate,
		key,
	});
}
