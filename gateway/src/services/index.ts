import { customApi } from './custom_api';
import type { Operation, Service } from './service';
import { tasks } from './tasks';

export const SERVICES: Record<string, Service> = { tasks, custom_api: customApi };

export function buildOperations(settings: Record<string, unknown>): Map<string, Operation> {
	return new Map(
		Object.entries(SERVICES).flatMap(([name, service]) =>
			Object.entries(service.operations(settings[name])),
		),
	);
}
