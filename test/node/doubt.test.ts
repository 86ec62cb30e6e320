import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer, Socket } from 'node:net';
import tls from 'node:tls';
import { callHttp, mayHaveActed } from '../../gateway/src/platform/http';
import { createTask } from '../support/actions';
import { useApi } from '../support/node';

const api = useApi();
const keyed = createTask('Pay', { idempotency_key: 'pay-1' });
const raw = (endpoint, body) => ({
	operation: 'rawRequest',
	httpMethod: 'POST',
	endpoint,
	requestBody: JSON.stringify(body),
});
const refusal = (code) => ({ success: false, status: 'failed', result: {}, error: { code } });
const toolCall = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'pay' } };

/** Answers the POSTs in turn, and gives the result's status. */
async function statusAfter(answers, parameters = {}) {
	const advancedOptions = { retryCount: answers.length - 1, idempotencyKey: 'pay-1' };
	const left = [...answers];
	api.answerAll(({ method }) =>
		method === 'GET' ? { body: { features: { on_approval: true } } } : left.shift(),
	);
	const { status } = await api.result({ advancedOptions, ...parameters }, keyed);
	expect(left).toEqual([]);
	return status;
}

describe.each([
	['Execute Action', {}],
	['Execute Approved Action', { operation: 'executeApprovedAction' }],
	['Request Approval', { onApprovalRequired: 'request', fallbacks: { requiresApproval: true } }],
	['a raw execute', raw('/v1/actions/execute', keyed)],
	['a raw request to ask and run', raw('/v1/approvals', { ...keyed, on_approval: 'execute' })],
	['a raw tool call', raw('/mcp', toolCall)],
])('%s', (_, parameters) => {
	test.each([
		[{ status: 502, body: '<h1>Bad Gateway</h1>' }, 'unknown'],
		[{ status: 504, body: { message: 'Endpoint request timed out' } }, 'unknown'],
		['drop', 'unknown'],
		[{ status: 503, body: refusal('GATEWAY_PAUSED') }, 'failed'],
	])('answered with %j is %s', async (answer, status) => {
		expect(await statusAfter([answer], parameters)).toBe(status);
	});
});

test.each([
	[[{ status: 524, body: 'A timeout occurred' }], 'unknown'],
	[[{ status: 502, body: { error: { code: 'BadGateway' } } }], 'unknown'],
	[[{ status: 502, body: refusal('SERVICE_ERROR') }], 'failed'],
	[[{ status: 503, body: 'No server is available' }], 'failed'],
	[[{ status: 503, body: refusal('STORE_UNAVAILABLE') }], 'failed'],
	[[{ status: 502 }, { status: 503, body: refusal('GATEWAY_PAUSED') }], 'unknown'],
	[[{ status: 503, body: { ...refusal('STORE_UNAVAILABLE'), status: 'unknown' } }], 'unknown'],
	[[{ status: 504 }, { status: 403, body: refusal('BLOCKED_ACTION') }], 'unknown'],
	[['drop', { body: '<form>' }], 'unknown'],
	[['drop', { body: { success: false } }], 'unknown'],
	[[{ status: 502 }, { body: refusal('SERVICE_ERROR') }], 'failed'],
	[[{ status: 502 }, { body: {} }], 'completed'],
])('an action answered with %j is %s', async (answers, status) => {
	expect(await statusAfter(answers)).toBe(status);
});

test.each([
	{ operation: 'dryRunAction' },
	{ operation: 'createApprovalRequest' },
	raw('/mcp', { ...toolCall, method: 'tools/list' }),
])('%j runs nothing, so a 502 is a failure', async (parameters) => {
	expect(await statusAfter([{ status: 502 }], parameters)).toBe('failed');
});

describe.each([
	[
		'the node',
		async (baseUrl) => {
			// The capabilities must come through, or no action would be sent.
			const { port } = new URL(api.server.url);
			jest.spyOn(tls, 'connect').mockImplementationOnce(() => connect(port, '127.0.0.1'));
			const { status, error } = await api.result({}, createTask(), { credential: { baseUrl } });
			expect(error.message).not.toContain('capabilities');
			return status;
		},
		1,
	],
	[
		'the gateway',
		async (url) =>
			mayHaveActed(await callHttp({ method: 'POST', url, body: {} })) ? 'unknown' : 'failed',
		0,
	],
])('for %s', (_, statusAt, earlierConnections) => {
	afterEach(() => jest.restoreAllMocks());
	const systemError = (code, syscall) =>
		Object.assign(new Error(`${syscall} ${code}`), { code, syscall });

	async function statusOverTls(server) {
		await once(server.listen(0, '127.0.0.1'), 'listening');
		return statusAt(`https://127.0.0.1:${server.address().port}`).finally(() => server.close());
	}

	test('https to a plain port sent nothing', async () => {
		expect(await statusAt(api.server.url.replace('http', 'https'))).toBe('failed');
	});

	test('a self-signed certificate sent nothing', async () => {
		const command =
			'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout -';
		const pem = execFileSync('openssl', command.split(' '), { stdio: 'pipe' });
		expect(await statusOverTls(createHttpsServer({ key: pem, cert: pem }))).toBe('failed');
	});

	test.each(['end', 'resetAndDestroy'])('a handshake cut by %s sent nothing', async (cut) => {
		const server = createServer((socket) => socket.once('data', () => socket[cut]()));
		expect(await statusOverTls(server)).toBe('failed');
	});

	test.each([
		systemError('ENETUNREACH', 'connect'),
		systemError('EHOSTUNREACH', 'connect'),
		Object.assign(
			new AggregateError([
				systemError('ETIMEDOUT', 'connect'),
				systemError('ENETUNREACH', 'connect'),
			]),
			{ code: 'ETIMEDOUT' },
		),
	])('$code while connecting sent nothing', async (error) => {
		const { connect: reallyConnect } = Socket.prototype;
		let made = 0;
		jest.spyOn(Socket.prototype, 'connect').mockImplementation(function (...args) {
			if (made++ < earlierConnections) return reallyConnect.apply(this, args);
			this.connecting = true;
			setImmediate(() => this.destroy(error));
			return this;
		});
		expect(await statusAt(api.server.url)).toBe('failed');
	});

	test.each(['EHOSTUNREACH', 'ECONNRESET', 'EPROTO'])(
		'%s after the request was written is in doubt',
		async (code) => {
			const connecting = jest.spyOn(Socket.prototype, 'connect');
			api.answer(() => {
				connecting.mock.contexts[earlierConnections].destroy(systemError(code, 'read'));
				return 'hang';
			});
			expect(await statusAt(api.server.url)).toBe('unknown');
			expect(api.requests).toHaveLength(1);
		},
	);
});

test.each([
	[[{ status: 'rejected' }], 'unknown'],
	[{ Status: 'OK', Invoices: [{ HasErrors: true }] }, 'unknown'],
	[{ success: true, result: { userErrors: [{ message: 'Too much' }] } }, 'unknown'],
	['{"success":fal', 'unknown'],
	[{ id: 7, status: 'open', errors: [] }, 'completed'],
	[{ success: true, status: 'completed', result: { body: { status: 'declined' } } }, 'completed'],
])("another server's 200 with %j is %s", async (body, status) => {
	expect(await statusAfter([{ body }])).toBe(status);
});
