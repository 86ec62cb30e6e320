import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startGateway } from '../support/gateway';
import { closedUrl } from '../support/server';
import { email } from './support/gmail';
import { CREDENTIALS, runApproved } from './support/google';

let emulator, gateway, url, grant;
const post = (path, form) =>
	fetch(url + path, { method: 'POST', body: new URLSearchParams(form), redirect: 'manual' });
async function mailbox(path) {
	const headers = { authorization: `Bearer ${grant.access_token}` };
	return (await fetch(`${url}/gmail/v1/users/me/${path}`, { headers })).json();
}

beforeAll(async () => {
	url = await closedUrl();
	const client = { ...CREDENTIALS, redirect_uri: url };
	const google = {
		users: [{ email: 'me@example.com' }],
		oauth_clients: [{ ...CREDENTIALS, redirect_uris: [url] }],
	};
	const options = { service: 'google', port: Number(new URL(url).port), seed: { google } };
	// It is an ES module, which Jest cannot load.
	const script = `import('emulate').then((it) => it.createEmulator(${JSON.stringify(options)})).then(() => console.log('up'))`;
	emulator = spawn(process.execPath, ['-e', script], { stdio: ['ignore', 'pipe', 'inherit'] });
	await once(emulator.stdout, 'data');
	const consent = await post('/o/oauth2/v2/auth/callback', { ...client, email: 'me@example.com' });
	const code = new URL(consent.headers.get('location')).searchParams.get('code');
	grant = await (
		await post('/oauth2/token', { ...client, code, grant_type: 'authorization_code' })
	).json();
	const urls = { base_url: url, oauth_url: `${url}/oauth2/token` };
	const gmail = { ...CREDENTIALS, ...urls, refresh_token: grant.refresh_token };
	gateway = await startGateway({ services: { gmail } });
});
afterAll(() => Promise.all([emulator?.kill(), gateway?.close()]));

test('the emulator sends the message, and keeps only the draft that was asked for', async () => {
	const data = { subject: 'Invoice', body: 'Grüße 你好', bcc: 'hidden@example.com' };
	const sent = await runApproved(gateway, email(data));
	expect(sent).toMatchObject({ status: 'completed', result: { status: 'accepted' } });
	const { labelIds, payload } = await mailbox(`messages/${sent.result.message_id}`);
	expect(labelIds).toContain('SENT');
	const headers = Object.fromEntries(payload.headers.map(({ name, value }) => [name, value]));
	expect(headers).toMatchObject({ To: 'ana@example.com', Bcc: data.bcc, Subject: 'Invoice' });
	expect(Buffer.from(payload.body.data, 'base64url').toString()).toBe(data.body);

	const { result } = await runApproved(gateway, email({}, 'create_draft'));
	expect((await mailbox('drafts')).drafts.map(({ id }) => id)).toEqual([result.draft_id]);
});
