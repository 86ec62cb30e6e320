import { createTask } from '../support/actions';
import { useApi, verdictOf } from '../support/node';

const api = useApi();

test.each([
	['none', '', 'completed', 1],
	['domains', '127.0.0.1', 'completed', 1],
	['domains', 'example.com', 'INVALID_ENDPOINT', 0],
])('a credential limited to %s "%s" gives %s', async (mode, allowedDomains, verdict, sent) => {
	const credential = { allowedHttpRequestDomains: mode, allowedDomains };
	const result = await api.result({}, createTask(), { credential });
	expect(verdictOf(result)).toBe(verdict);
	expect(result.status).not.toBe('unknown');
	expect(api.requests).toHaveLength(sent);
});
