import { startN8n } from './instance';

export default async function startSharedN8n() {
	// The most talkative level, so that a test for leaked secrets sees every line.
	const instance = await startN8n({ N8N_LOG_LEVEL: 'debug' });
	globalThis.sharedN8n = instance;
	const { url, logFile, client } = instance;
	process.env.HERMES_SHARED_N8N = JSON.stringify({ url, logFile, cookie: client.cookie });
}
