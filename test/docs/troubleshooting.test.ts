import { createTask, sendEmail } from '../support/actions';
import { startGateway } from '../support/gateway';
import { outputOf, runInEngine } from '../support/node';
import { readPage } from '../support/pages';
import { startServer } from '../support/server';

const { spans } = readPage('docs/troubleshooting.md');
const task = createTask();
const email = sendEmail();

let gateway, other;
beforeAll(async () => {
	gateway = await startGateway();
	const answers = {
		slow: 'hang',
		moved: { status: 302, headers: { location: '/page' } },
		page: { body: '<h1>Sign in</h1>' },
	};
	other = await startServer(({ path }) => answers[path.split('/')[1]]);
});
afterAll(() => Promise.all([gateway.close(), other.close()]));

async function errorOf({ item = task, options = {}, typeVersion = 2, ...credential }) {
	const parameters = { onApprovalRequired: 'returnStatus', advancedOptions: options };
	const run = await runInEngine({
		nodes: [{ parameters, typeVersion, onError: 'continueRegularOutput' }],
		items: [item],
		credential: { baseUrl: gateway.url, apiKey: gateway.agent.key, ...credential },
	});
	return outputOf(run)[0].error;
}

test.each(
	Object.entries({
		'no credential': () => ({ baseUrl: '' }),
		'a wrong key': () => ({ apiKey: 'hk_wrong' }),
		'a wrong role': () => ({ apiKey: gateway.approver.key }),
		'a wrong environment': async () => ({
			apiKey: await gateway.createKey('trial', 'agent', '--environment', 'staging'),
		}),
		'a sensitive route': () => ({ item: email }),
		'the block list': () => ({ options: { blockedActions: 'tasks.*' } }),
		'the allow list': () => ({ options: { allowedActions: 'gmail.*' } }),
		'an unsafe action': () => ({ item: email, approvalMode: 'allow_safe_actions_only' }),
		'an unknown service': () => ({ item: { ...task, target_service: 'billing' } }),
		'version 1': () => ({ typeVersion: 1 }),
		'faulty data': () => ({ item: { ...task, data: {} } }),
		'a missing field': () => ({ item: { ...task, operation: '' } }),
		prose: () => ({ item: { output: 'Hello' } }),
		'a timeout': () => ({ baseUrl: `${other.url}/slow`, timeoutSeconds: 1 }),
		'no scheme': () => ({ baseUrl: new URL(gateway.url).host }),
		'/v1 twice': () => ({ baseUrl: `${gateway.url}/v1` }),
		'a redirect': () => ({ baseUrl: `${other.url}/moved` }),
		'a web page': () => ({ baseUrl: `${other.url}/page` }),
	}),
)('the page quotes the error for %s', async (_, setUp) => {
	const { code, message } = await errorOf(await setUp());
	expect(spans).toContain(code);
	expect(spans).toContain(message.split(/(?<=\.) /)[0]);
});
