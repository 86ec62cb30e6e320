import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closedUrl } from '../../support/server';
import { until } from '../../support/until';
import { useGateway, write } from '../support/fixture';

const token = 'xoxb-emulated';
let emulator, url;
const world = useGateway(async () => {
	url = await closedUrl();
	const options = {
		service: 'slack',
		port: Number(new URL(url).port),
		seed: {
			tokens: {
				[token]: { login: 'admin', scopes: ['chat:write', 'channels:history', 'channels:read'] },
			},
		},
	};
	// It is an ES module, which Jest cannot load.
	const script = `import('emulate').then((it) => it.createEmulator(${JSON.stringify(options)})).then(() => console.log('up'))`;
	emulator = spawn(process.execPath, ['-e', script], { stdio: ['ignore', 'pipe', 'inherit'] });
	await once(emulator.stdout, 'data');
	return {
		slack: { bot_token: token, app_token: 'xapp-none', api_root: `${url}/api` },
		approvals: { notify: { slack: await general() } },
	};
});
afterAll(() => emulator.kill());

async function call(method, body = {}) {
	return (
		await fetch(`${url}/api/${method}`, {
			method: 'POST',
			headers: { authorization: `Bearer ${token}` },
			body: new URLSearchParams(body),
		})
	).json();
}
const general = async () =>
	(await call('conversations.list')).channels.find(({ name }) => name === 'general').id;
const shown = async () =>
	(await call('conversations.history', { channel: await general() })).messages.map(({ blocks }) =>
		JSON.stringify(blocks),
	);

test('an emulator of Slack takes the message, and then its update', async () => {
	const id = await world.ask(write());
	await until(async () => (await shown())[0]?.includes('"Approve"'));
	await world.approver.decide(id, 'reject');
	await until(async () => (await shown())[0].includes('rejected by manager'));
	expect(await shown()).toEqual([expect.not.stringContaining('"Approve"')]);
});
