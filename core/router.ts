import { foldName, type HermesAction } from './action';
import { ENDPOINTS, isExecuteEndpoint } from './api';
import { catalogServices } from './catalog';
import { HermesError } from './error';
import type { JsonObject } from './json';

export type HermesRequest = { endpoint: string; body: JsonObject };

/** Turns a service's action into a request. The API does the work, so one class serves them all. */
export class HermesServiceAdapter {
	constructor(readonly service: string) {}

	buildRequest(action: HermesAction, endpoint: string): HermesRequest {
		return { endpoint, body: action };
	}
}

export class HermesAdapterRegistry {
	private readonly adapters = new Map<string, HermesServiceAdapter>();

	constructor(services: readonly string[] = catalogServices) {
		for (const service of services) this.register(new HermesServiceAdapter(service));
	}

	register(adapter: HermesServiceAdapter): void {
		this.adapters.set(foldName(adapter.service), adapter);
	}

	get(service: string): HermesServiceAdapter | undefined {
		return this.adapters.get(foldName(service));
	}

	services(): string[] {
		return [...this.adapters.keys()];
	}
}

/** The registry that the node uses. */
export const adapterRegistry = new HermesAdapterRegistry();

export function unsupportedService(service: string, known: string[]): HermesError {
	const message = `Service "${service}" is not supported. Known services: ${known.join(', ')}.`;
	return new HermesError('UNSUPPORTED_SERVICE', message, { rule: 'services' });
}

export class HermesActionRouter {
	constructor(
		private readonly registry: HermesAdapterRegistry = adapterRegistry,
		private readonly extraServices: string[] = [],
	) {}

	services(): string[] {
		return [...this.registry.services(), ...this.extraServices];
	}

	checkService({ target_service }: HermesAction): HermesError | undefined {
		const known = this.services();
		return known.includes(target_service) ? undefined : unsupportedService(target_service, known);
	}

	/** For an action that has passed `checkService`. A dry run never reaches an execute route. */
	route(action: HermesAction, endpoint: string): HermesRequest {
		const service = action.target_service;
		const adapter = this.registry.get(service) ?? new HermesServiceAdapter(service);
		const isDryRun = action.dry_run && isExecuteEndpoint(endpoint);
		return adapter.buildRequest(action, isDryRun ? ENDPOINTS.dryRun : endpoint);
	}
}
