import { catalog, splitRoute } from '../../../../core/catalog';
import type { JsonObject } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import { offeredRoutes } from '../../flows/actions/routeRegistry';
import type { Caller } from '../../policy/caller';
import { liveClaims } from '../../records/subscriptions';

type ServiceEntry = {
	name: string;
	configured: boolean;
	operations: string[];
	/** Operations that are not set up, although others of the service are. */
	unconfigured?: string[];
	/** By operation, for routes that the node's catalog does not describe. */
	schemas?: JsonObject;
};

const FEATURES = {
	approvals: true,
	dry_run: true,
	idempotency: true,
	on_approval: true,
	execute_or_ask: true,
	context: true,
	on_repeat: true,
	repeat_same: true,
	known_values: true,
	review: true,
	batches: true,
};

export async function capabilitiesOf(
	gateway: Gateway,
	caller: Caller,
): Promise<{ services: ServiceEntry[]; features: object }> {
	const services = new Map<string, ServiceEntry>();
	for (const [route, { isSetUp, specs }] of offeredRoutes(
		gateway,
		await liveClaims(gateway.db),
		caller,
	)) {
		const { target_service: name, operation } = splitRoute(route);
		const entry = services.get(name) ?? { name, configured: false, operations: [] };
		const spec = specs.find((one) => one !== catalog.get(route));
		entry.configured ||= isSetUp;
		entry.operations.push(operation);
		if (!isSetUp) (entry.unconfigured ??= []).push(operation);
		if (spec) entry.schemas = { ...entry.schemas, [operation]: spec.schema };
		services.set(name, entry);
	}
	for (const entry of services.values()) if (!entry.configured) delete entry.unconfigured;
	return { services: [...services.values()], features: FEATURES };
}
