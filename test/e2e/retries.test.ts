import { startHermesApi } from '../support/hermesApi';
import { createTask } from '../support/actions';
import { API_KEY, hermesCredentials, n8nLog, run } from './support/n8n';
import { hermes } from './support/workflow';

let api, credentials;
beforeEach(async () => {
	api = await startHermesApi();
	credentials = await hermesCredentials(api.url);
});
afterEach(() => api.close());

const keysOf = (requests) => new Set(requests.map(({ headers }) => headers['idempotency-key']));

describe('a 500', () => {
	const runWith = (action, onError = 'continueRegularOutput') => {
		const advancedOptions = { retryCount: 2, logLevel: 'debug', includeRawResponse: true };
		return run([hermes(credentials, { advancedOptions }, { onError })], [action]);
	};
	const failure = { success: false, status: 'failed', error: { code: 'HERMES_API_ERROR' } };

	beforeEach(() => {
		api.respond = ({ headers }) => ({
			status: 500,
			body: { message: `Could not serve ${headers.authorization}` },
		});
	});

	test('is tried 1 + Retry Count times with a key', async () => {
		const execution = await runWith(createTask('Pay', { idempotency_key: 'pay-1' }));
		expect(execution.output('Hermes')).toMatchObject([failure]);
		expect(api.requests).toHaveLength(3);
		expect(keysOf(api.requests)).toEqual(new Set(['pay-1']));
	});

	test('is tried once without a key', async () => {
		const execution = await runWith(createTask());
		expect(execution.output('Hermes')).toMatchObject([failure]);
		expect(api.requests).toHaveLength(1);
	});

	test.each(['stopWorkflow', 'continueRegularOutput', 'continueErrorOutput'])(
		'that echoes the API key leaves it in no stored data or log under %s',
		async (onError) => {
			const correlation_id = `leak-check-${onError}`;
			const { stored } = await runWith(createTask('Pay', { correlation_id }), onError);

			expect(stored.data).toContain('HERMES_API_ERROR');
			expect(JSON.stringify(stored)).not.toContain(API_KEY);
			expect(n8nLog()).toContain(correlation_id);
			expect(n8nLog()).not.toContain(API_KEY);
		},
	);
});

describe.each(['stopWorkflow', 'continueRegularOutput', 'continueErrorOutput'])(
	'Retry On Fail under %s',
	(onError) => {
		const runTwoItems = () => {
			const retry = { onError, retryOnFail: true, maxTries: 3, waitBetweenTries: 10 };
			return run([hermes(credentials, {}, retry)], [createTask('first'), createTask('second')]);
		};
		const sent = (title) => api.requests.filter(({ body }) => body.data.title === title);
		const completed = [{ status: 'completed' }, { status: 'completed' }];

		test('sends item 2 once when item 1 fails once', async () => {
			api.respond = () => ({ status: api.requests.length === 1 ? 500 : 200, body: {} });

			const execution = await runTwoItems();

			expect(execution.output('Hermes')).toMatchObject(completed);
			expect(sent('first')).toHaveLength(2);
			expect(keysOf(sent('first')).size).toBe(1);
			expect(sent('second')).toHaveLength(1);
		});

		// n8n 1 reads the `error: null` of a success as a failure, and reruns the node.
		test('sends each item once when nothing fails', async () => {
			const execution = await runTwoItems();

			expect(execution.output('Hermes')).toMatchObject(completed);
			expect(api.requests).toHaveLength(2);
		});
	},
);
