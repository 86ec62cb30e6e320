import { createHash } from 'node:crypto';
import { built } from '../../scripts/lib/engine/built';
import { createTask } from '../support/actions';

const { fingerprintOf, HermesActionRouter, HermesAdapterRegistry, HermesServiceAdapter } = built;

test('a fingerprint covers the route and the data, and nothing else', () => {
	const canonical = '{"data":{"a":1,"b":"é"},"route":"tasks.create"}';
	const action = createTask('', {
		data: { b: 'é', a: 1 },
		operation: ' Create',
		metadata: { x: 1 },
	});
	expect(fingerprintOf(action)).toBe(createHash('sha256').update(canonical).digest('hex'));
});

test('registering an adapter adds a service without a change to the router', () => {
	class Billing extends HermesServiceAdapter {
		buildRequest(action, endpoint) {
			return { endpoint, body: { ...action, metadata: { ledger: 'eu' } } };
		}
	}
	const registry = new HermesAdapterRegistry();
	const router = new HermesActionRouter(registry);
	const action = createTask('x', { target_service: 'billing' });
	expect(router.checkService(action).code).toBe('UNSUPPORTED_SERVICE');

	registry.register(new Billing('billing'));

	expect(router.checkService(action)).toBeUndefined();
	expect(router.route(action, '/v1/actions/execute').body.metadata).toEqual({ ledger: 'eu' });
});
