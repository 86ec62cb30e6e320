import { randomUUID } from 'node:crypto';

export const createTask = (title = 'Call the supplier', more = {}) => ({
	action: 'create_task',
	target_service: 'tasks',
	operation: 'create',
	data: { title },
	...more,
});

export const sendEmail = (more = {}) => ({
	action: 'send_email',
	target_service: 'gmail',
	operation: 'send',
	data: { to: 'ana@example.com', subject: 'Your invoice', body: 'It is attached.' },
	...more,
});

/** Sensitive, and has an effect that a test can count: one POST to the API named `billing`. */
export const refund = (order, more = {}) => ({
	action: 'call_custom_api',
	target_service: 'custom_api',
	operation: 'request',
	data: { api: 'billing', method: 'POST', path: '/refunds', body: { order } },
	...more,
});

export function actionOn(route, data = {}) {
	const [target_service, operation] = route.split('.');
	return { action: route, target_service, operation, data, idempotency_key: randomUUID() };
}
