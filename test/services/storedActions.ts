export function action(route, data, more = {}) {
	const [target_service, operation] = route.split('.');
	return { action: route, target_service, operation, data, ...more };
}

export const FAR = '2099-01-01T09:00:00Z';
