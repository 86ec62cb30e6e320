import { messageOf } from '../../../core/error';
import { redactor } from '../../../core/redact';
import { CUSTOM_API_ROUTE, isReadOnly } from '../../../core/routeSpec';
import type { Configured, Gateway } from '../flows/gateway';
import { loadYaml } from '../platform/config/load';
import { gatewaySections } from '../platform/config/sections';
import { section } from '../platform/config/values';
import { openDatabase } from '../platform/database/open';
import { openLog } from '../platform/log';
import { readSettings } from '../platform/settings';
import { schemasOf } from '../policy/judge';
import { missingChannels } from '../policy/notices';
import { policySchema } from '../policy/schema';
import { buildHandlers, SERVICES } from './services';

const serviceSections = Object.entries(SERVICES).flatMap(([name, service]) =>
	service.settings ? [[name, service.settings.optional()] as const] : [],
);

const configSchema = section({
	...gatewaySections,
	policy: policySchema,
	services: section(Object.fromEntries(serviceSections)),
});

/** Throws an error that gives the line of every fault. */
export function configure(file = readSettings().configFile, mayBeEmpty = true): Configured {
	const { value: config, secrets, isEmpty } = loadYaml(file, configSchema);
	if (file && isEmpty && !mayBeEmpty)
		throw new Error(`${file} is empty. To drop every setting and rule, write {} in it.`);
	const [missing] = missingChannels({ config });
	if (missing) throw new Error(missing);
	const handlers = buildHandlers(config.services, config.time_zone);
	for (const { name, route } of config.policy.lookups) {
		const schemas = schemasOf({ config, handlers }, route);
		if (schemas.length > 0 && route !== CUSTOM_API_ROUTE && !isReadOnly(schemas))
			throw new Error(
				`policy.lookups.${name}.route must be read-only, and ${route} can change things.`,
			);
	}
	return {
		config,
		handlers,
		faults: Object.entries(SERVICES).flatMap(([name, service]) =>
			config.services[name] ? (service.faults?.(config.services[name]) ?? []) : [],
		),
		redact: redactor(secrets),
	};
}

export async function openGateway(): Promise<Gateway> {
	const settings = readSettings();
	return {
		...configure(settings.configFile),
		settings,
		db: await openDatabase(settings.databaseUrl),
		log: openLog(),
		wake: () => undefined,
	};
}

export async function withGateway(work: (gateway: Gateway) => Promise<void>): Promise<void> {
	const gateway = await openGateway();
	try {
		await work(gateway);
	} finally {
		await gateway.db.close();
	}
}

export function reloadConfig(gateway: Gateway): void {
	try {
		// A file is empty for a moment while it is being saved, and that must not drop the policy.
		Object.assign(gateway, configure(gateway.settings.configFile, false));
		gateway.log.info('The config was reloaded');
	} catch (error) {
		gateway.log.error(
			{ faults: messageOf(error) },
			'The config was refused, and the old one stays in force',
		);
	}
}
