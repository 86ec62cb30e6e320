import { rowsOf } from './store';

/** The stored execution of a keyed action. No route shows whether its provider is still asked. */
export function executionOf(gateway, { idempotency_key }) {
	return rowsOf(gateway, 'executions').findLast(({ action }) => action.includes(idempotency_key));
}

/** The execution, once the gateway has found out or has left it to a person. */
export function afterAsking(gateway, action) {
	return gateway.clock.until(() => {
		const execution = executionOf(gateway, action);
		return execution.status !== 'running' && execution.settle_at === null && execution;
	});
}
