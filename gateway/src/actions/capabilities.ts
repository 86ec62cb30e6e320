import { splitRoute } from '../../../core/catalog';
import type { Gateway } from '../gateway';
import { knownRoutes } from './assess';

type ServiceEntry = { name: string; configured: boolean; operations: string[] };

const FEATURES = { approvals: true, dry_run: true, idempotency: true, on_approval: true };

export function capabilitiesOf(gateway: Gateway): { services: ServiceEntry[]; features: object } {
	const services = new Map<string, ServiceEntry>();
	for (const route of knownRoutes(gateway)) {
		const { target_service: name, operation } = splitRoute(route);
		const entry = services.get(name) ?? { name, configured: false, operations: [] };
		const performer = gateway.operations.get(route);
		entry.configured ||= !!performer && !performer.lacks;
		entry.operations.push(operation);
		services.set(name, entry);
	}
	return { services: [...services.values()], features: FEATURES };
}
