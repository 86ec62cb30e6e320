import { outputOf, runInEngine } from '../../scripts/lib/engine/run';
import { startHermesApi } from './hermesApi';

export { outputOf, runInEngine };

export const API_KEY = 'test-key-91c4e07b2d';

/** A recording Hermes API for each test, and ways to run the node against it. */
export function useApi() {
	const api = {
		server: undefined,
		get requests() {
			return api.server.requests;
		},
		answer(respond) {
			api.server.respond = typeof respond === 'function' ? respond : () => respond;
		},
		/** Also answers and records the request for the capabilities. */
		answerAll(respond = api.server.respond) {
			api.server.seesCapabilities = true;
			api.answer(respond);
		},
		/** `node` holds node properties such as `onError`; `credential` overrides its fields. */
		run: (parameters, items = [{}], { credential, ...node } = {}) =>
			runInEngine({
				nodes: [{ parameters, onError: 'continueRegularOutput', ...node }],
				items,
				credential: { baseUrl: api.server.url, apiKey: API_KEY, ...credential },
			}),
		async results(...args) {
			const run = await api.run(...args);
			if (run.data.resultData.error) throw run.data.resultData.error;
			return outputOf(run);
		},
		result: async (parameters, item = {}, more = {}) =>
			(await api.results(parameters, [item], more))[0],
	};
	beforeEach(async () => {
		api.server = await startHermesApi(() => ({ body: { id: 'thing-1' } }));
	});
	afterEach(() => api.server.close());
	return api;
}

/** The error's code, or the status of a result that has no error. */
export const verdictOf = (result) => result.error?.code ?? result.status;
