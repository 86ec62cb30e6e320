import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { engineLog } from '../../scripts/lib/engine/host';
import { createTask, sendEmail } from '../support/actions';
import { API_KEY, outputOf, useApi, verdictOf } from '../support/node';
import { closedUrl, startServer } from '../support/server';

const api = useApi();
const keyed = createTask('Pay', { idempotency_key: 'pay-1' });
const keysSent = () => api.requests.map(({ headers }) => headers['idempotency-key']);
const titlesSent = () => api.requests.map(({ body }) => body.data.title);

describe.each([
	['failed', 'INVALID_JSON', { inputSource: 'manualJson', manualJson: '{"action": ' }, {}],
	['unknown', 'NETWORK_ERROR', {}, createTask()],
	['approval_required', 'APPROVAL_REQUIRED', {}, sendEmail()],
	['invalid', 'VALIDATION_ERROR', { operation: 'validateAction' }, createTask('')],
	['rejected', 'APPROVAL_REJECTED', {}, sendEmail({ approval_status: 'rejected' })],
])('On Error with a result that is %s', (status, code, parameters, item) => {
	const expected = { success: false, status, error: { code } };
	beforeEach(() => api.answer('drop'));

	test('Stop throws only for failed and unknown', async () => {
		const run = await api.run(parameters, [item], { onError: 'stopWorkflow' });
		const { error } = run.data.resultData;
		if (status === 'failed' || status === 'unknown') {
			expect(error.message).toMatch(new RegExp(`^${code}: .*\\[item 0\\]`));
			expect(error.description).toMatch(/Correct it in this node's fields|Find out before/);
		} else expect(outputOf(run)).toMatchObject([expected]);
	});

	test('Continue gives the whole result', async () => {
		const result = await api.result(parameters, item);
		expect(result).toMatchObject(expected);
		expect(Object.keys(result)).toHaveLength(11);
	});

	test('the error output takes it', async () => {
		const run = await api.run(parameters, [item], { onError: 'continueErrorOutput' });
		expect(outputOf(run, 'Hermes', 0)).toEqual([]);
		expect(outputOf(run, 'Hermes', 1)).toMatchObject([{ details: expected }]);
	});
});

describe('a 500', () => {
	beforeEach(() =>
		api.answer(({ headers }) => ({
			status: 500,
			body: { message: `No ${headers.authorization}` },
		})),
	);

	test('is tried 1 + Retry Count times with a key, and once without', async () => {
		const results = await api.results({ advancedOptions: { retryCount: 2 } }, [
			keyed,
			createTask(),
		]);
		expect(results).toMatchObject(Array(2).fill({ status: 'failed' }));
		expect(results.map(verdictOf)).toEqual(['HERMES_API_ERROR', 'HERMES_API_ERROR']);
		expect(keysSent()).toEqual(['pay-1', 'pay-1', 'pay-1', results[1].idempotency_key]);
	});

	test.each(['stopWorkflow', 'continueRegularOutput', 'continueErrorOutput'])(
		'that echoes the API key leaves it in no output or log under %s',
		async (onError) => {
			const advancedOptions = { logLevel: 'debug', includeRawResponse: true, retryCount: 0 };
			const run = await api.run({ advancedOptions }, [keyed], { onError });

			const log = inspect(engineLog.splice(0), { depth: null, maxArrayLength: null });
			expect(log).toContain(
				`POST /v1/actions/execute attempt=1 status=500 correlation_id=${run.id}`,
			);
			expect(log).not.toContain('pay-1');
			const everything = inspect(run.data, { depth: null }) + log;
			expect(everything).toContain('[redacted]');
			expect(everything).not.toContain(API_KEY);
		},
	);
});

test.each([
	['an HTML error page', { status: 502, body: '<h1>Bad</h1>' }, 'unknown', 'HERMES_API_ERROR'],
	['a sign-in page with a 200', { body: '<form>' }, 'failed', 'HERMES_API_ERROR'],
	['a 200 that says it failed', { body: { success: false } }, 'failed', 'HERMES_API_ERROR'],
	['a 401', { status: 401, body: {} }, 'failed', 'AUTHENTICATION_FAILED'],
	['a 4xx with a code', { status: 422, body: { error: { code: 'TOO_BIG' } } }, 'failed', 'TOO_BIG'],
	['a redirect', { status: 307, headers: { location: '/x' } }, 'failed', 'HERMES_API_ERROR'],
	['no answer', 'hang', 'unknown', 'TIMEOUT'],
])('%s is no success, and is sent once', async (_, reply, status, code) => {
	api.answer(reply);
	const result = await api.result({ advancedOptions: { timeoutSeconds: 1 } }, createTask());
	expect(result).toMatchObject({ success: false, status, error: { code } });
	expect(api.requests).toHaveLength(1);
});

test('a server that is down certainly ran nothing', async () => {
	const credential = { baseUrl: await closedUrl() };
	const result = await api.result({}, createTask(), { credential });
	expect(result).toMatchObject({ status: 'failed', error: { code: 'NETWORK_ERROR' } });
});

test('a server that goes down after giving its capabilities certainly ran nothing', async () => {
	const server = await startServer((_, response) => {
		response.once('finish', server.close);
		return { headers: { connection: 'close' }, body: {} };
	});
	const result = await api.result({}, createTask(), { credential: { baseUrl: server.url } });
	expect(result).toMatchObject({ status: 'failed', error: { code: 'NETWORK_ERROR' } });
	expect(result.error.message).not.toContain('capabilities');
});

test.each([
	['stopWorkflow', 1, 1],
	['continueRegularOutput', 1, 6],
	['continueRegularOutput', 3, 2],
])(
	'under %s at concurrency %i, six items ask a failing API %i times',
	async (onError, concurrency, times) => {
		api.answerAll({ status: 503 });
		const advancedOptions = { retryCount: 0, concurrency };
		await api.run({ advancedOptions }, Array(6).fill(createTask()), { onError });
		expect(api.requests.map(({ path }) => path)).toEqual(Array(times).fill('/v1/capabilities'));
	},
);

test.each(['drop', { status: 408 }, { status: 429 }, { status: 409, body: {} }])(
	'a keyed action is retried after %j',
	async (first) => {
		api.answer(() => (api.requests.length === 1 ? first : { body: {} }));
		expect(verdictOf(await api.result({}, keyed))).toBe('completed');
		expect(keysSent()).toEqual(['pay-1', 'pay-1']);
	},
);

test('an unanswered attempt stays unknown when the retry is refused', async () => {
	api.answer(() => (api.requests.length === 1 ? 'drop' : { status: 401, body: {} }));
	expect(await api.result({}, keyed)).toMatchObject({ status: 'unknown' });
});

describe('order', () => {
	const items = ['a', 'b', 'c', 'd', 'e', 'f'].map((title) => createTask(title));

	test('no action follows one that stops the node', async () => {
		api.answer(({ body }) => ({ status: body.data.title === 'b' ? 500 : 200, body: {} }));
		const run = await api.run({}, items, { onError: 'stopWorkflow' });
		expect(run.data.resultData.error.message).toContain('[item 1]');
		expect(titlesSent()).toEqual(['a', 'b']);
	});

	test.each([1, 3])(
		'concurrency %i is the most in flight, and results keep order',
		async (limit) => {
			let [open, most] = [0, 0];
			api.answer(async ({ body }) => {
				most = Math.max(most, ++open);
				while (most < limit) await sleep(5);
				await sleep(body.data.title === 'a' ? 60 : 5);
				open--;
				return { body: body.data };
			});
			const results = await api.results({ advancedOptions: { concurrency: limit } }, items);
			expect(results.map(({ result }) => result.title).join('')).toBe('abcdef');
			expect(most).toBe(limit);
		},
	);

	test('an item that needs no capabilities does not overtake one that waits for them', async () => {
		api.answerAll(async () => (await sleep(30), { body: {} }));
		await api.run({}, [items[0], { output: '{"action": ' }, items[1]], { onError: 'stopWorkflow' });
		expect(api.requests.map(({ body }) => body?.data.title)).toEqual([undefined, 'a']);
	});

	test('two equal items get different keys', async () => {
		await api.results({}, [createTask(), createTask()]);
		expect(new Set(keysSent()).size).toBe(2);
	});
});

describe.each(['stopWorkflow', 'continueRegularOutput', 'continueErrorOutput'])(
	'Retry On Fail under %s',
	(onError) => {
		const node = { onError, retryOnFail: true, maxTries: 3, waitBetweenTries: 1 };
		const items = [createTask('first'), createTask('second')];

		test('sends item 2 once when item 1 fails once', async () => {
			api.answer(() => ({ status: api.requests.length === 1 ? 500 : 200, body: {} }));
			const results = await api.results({}, items, node);

			expect(results.map(verdictOf)).toEqual(['completed', 'completed']);
			expect(titlesSent().sort()).toEqual(['first', 'first', 'second']);
			expect(new Set(keysSent()).size).toBe(2);
		});

		test('never sends an unknown action again', async () => {
			api.answer('drop');
			await api.run({}, [items[0]], node);
			expect(api.requests).toHaveLength(1);
		});
	},
);
