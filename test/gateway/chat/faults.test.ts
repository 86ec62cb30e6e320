import { setTimeout as sleep } from 'node:timers/promises';
import { signIn } from '../../inbox/support';
import { actionOn } from '../../support/actions';
import { startSlack } from '../../support/fakeSlack';
import { refusal, startTelegram } from '../../support/fakeTelegram';
import { replicaOf, rowsOf, startGateway } from '../../support/gateway';
import { startMailbox } from '../../support/mailbox';
import { reload } from '../../support/reload';
import { until } from '../../support/until';

let gateway, other;
afterEach(async () => {
	await gateway.close();
	await other.close();
});

const mailAction = (subject) =>
	actionOn('email.send', { to: 'ana@example.com', subject, body: subject });
let count = 0;
async function ask() {
	const action = actionOn('tasks.create', { title: `Order ${++count}` });
	const { body } = await gateway.agent.post('/v1/approvals', action);
	return body.result.approval_id;
}
/** Gives the gateway time for what it must not do. */
const aWhile = () => gateway.clock.pass(4000);
async function warnings() {
	const admin = await signIn(gateway, 'dana');
	return [...(await admin.get('/inbox/overview')).html.matchAll(/role="alert">(.*)/g)].join();
}

describe('mail', () => {
	const users = ['ana', 'bo', 'cy'].map((name) => ({
		address: `${name}@example.com`,
		approver: name,
	}));
	const configWith = (password) => ({
		email: { ...other.settings, timeout: '20s', password, users },
		approvals: { notify: { email: true } },
	});
	beforeEach(async () => void (other = await startMailbox()));

	test('a wrong password is tried once for all addresses and replicas, until it is put right', async () => {
		gateway = await startGateway(configWith('wrong'));
		const replica = replicaOf(gateway);
		await ask();
		await until(() => other.logins.length);
		await replica.start();
		try {
			await ask();
			await aWhile();
			// A replica that starts may have a better config, so there is one more try for each.
			expect(other.logins.length).toBeLessThanOrEqual(3);
			const tried = other.logins.length;
			await ask();
			await gateway.clock.pass(6000);
			expect(other.logins).toHaveLength(tried);
		} finally {
			await replica.stop();
		}
		expect(await warnings()).toContain('No notices are going out by email (EAUTH 535)');
		await reload(gateway, configWith('mail-password'));
		await until(() => other.mails.length === 9);
		expect(await warnings()).toBe('');
	});

	test('the email service spares its account too, and greets with the public name', async () => {
		const serviceWith = (password) => ({
			services: { email: { ...other.settings, timeout: '20s', password } },
			policy: { rules: [{ name: 'mail', route: 'email.send', effect: 'allow' }] },
		});
		gateway = await startGateway(serviceWith('wrong'), {
			HERMES_PUBLIC_URL: 'http://hermes.example.com',
		});
		const send = async (subject) => (await gateway.agent.execute(mailAction(subject))).body.status;
		expect(await Promise.all(['a', 'b', 'c'].map(send))).toEqual(Array(3).fill('failed'));
		gateway.clock.advance(60_000);
		expect(await send('d')).toBe('failed');
		expect(other.logins).toEqual([{ password: 'wrong', greeting: 'hermes.example.com' }]);
		await reload(gateway, serviceWith('mail-password'));
		await until(() => rowsOf(gateway, 'rests').length === 0);
		expect(await send('e')).toBe('completed');
	});
});

describe('Slack', () => {
	let calls;
	const error = (code) => ({ body: { ok: false, error: code } });
	async function start(method, answer, slack = '#approvals') {
		[other, calls] = [await startSlack(), 0];
		other.intercept = (name) => (name === method ? answer(++calls) : undefined);
		gateway = await startGateway({ slack: other.settings, approvals: { notify: { slack } } });
	}

	test('a post that may have arrived is not repeated at once', async () => {
		await start('chat.postMessage', (call) => (call === 1 ? error('fatal_error') : undefined));
		await ask();
		await until(() => calls);
		await aWhile();
		expect(calls).toBe(1);
		gateway.clock.advance(15_000);
		await until(() => other.messages.length);
	});

	test('a message in an archived channel is given up', async () => {
		await start('chat.update', () => error('is_inactive'));
		const id = await ask();
		await until(() => other.messages.length);
		await gateway.approver.decide(id, 'reject');
		await until(() => calls);
		await aWhile();
		expect([calls, rowsOf(gateway, 'outbox')]).toEqual([1, []]);
	});

	test('Retry-After holds new notices too', async () => {
		const limited = { status: 429, headers: { 'retry-after': '60' }, body: {} };
		await start('chat.postMessage', (call) => (call === 1 ? limited : undefined));
		await ask();
		await until(() => gateway.log.includes('will be retried'));
		await ask();
		await aWhile();
		expect(calls).toBe(1);
		gateway.clock.advance(60_000);
		await until(() => other.messages.length === 2);
	});

	test.each([
		['chat.postMessage', 'No notices are going out to Slack'],
		['apps.connections.open', 'The buttons in Slack do not work'],
	])('a token that %s refuses rests, and shows until it works', async (method, warning) => {
		await start(method, (call) => (call === 1 ? error('token_revoked') : undefined));
		await ask();
		await until(() => gateway.log.includes('token_revoked'));
		await gateway.clock.pass(7000);
		expect(calls).toBe(1);
		expect(await warnings()).toContain(warning);
		gateway.clock.advance(300_000);
		await until(() => rowsOf(gateway, 'rests').length === 0);
		expect([other.messages.length, calls]).toEqual([1, 2]);
	});

	test('the gateway stops after a silent connection was replaced', async () => {
		await start();
		const silent = await until(() => [...other.sockets.clients][0]);
		silent._socket.pause();
		await until(() => other.sockets.clients.size === 2);
		const ended = gateway.stop().then(() => 'ended');
		expect(await Promise.race([ended, sleep(8000, 'running', { ref: false })])).toBe('ended');
	});
});

test('a token that Telegram refuses holds all its notices, and shows', async () => {
	other = await startTelegram();
	other.failures.sendMessage = Array(50).fill(refusal(401, 'Unauthorized'));
	gateway = await startGateway({ telegram: other.config });
	await ask();
	await until(() => gateway.log.includes('Unauthorized'));
	await ask();
	await aWhile();
	expect(other.failures.sendMessage).toHaveLength(49);
	expect(await warnings()).toContain('No notices are going out to Telegram');
});
