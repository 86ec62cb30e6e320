import { dirname } from 'node:path';

import { z } from 'zod';
import { messageOf } from '../../../core/error';
import { redactor } from '../../../core/redact';
import { CUSTOM_API_ROUTE, isReadOnly } from '../../../core/routeSpec';
import { followConsole } from '../flows/policy/consolePolicy';
import type { Configured, Gateway } from '../flows/gateway';
import { followIndexes } from '../flows/policy/readPast';
import { loadYaml } from '../platform/config/load';
import { gatewaySections } from '../platform/config/sections';
import { section } from '../platform/config/values';
import { openDatabase } from '../platform/database/open';
import { openLog } from '../platform/log';
import { readSettings } from '../platform/settings';
import { environmentName } from '../policy/caller';
import { schemasOf } from '../policy/judge';
import { missingChannels } from '../policy/notices';
import { policySchema } from '../policy/schema';
import { chainEntries } from '../records/audit/append';
import type { Service } from '../services/service';
import { buildHandlers, SERVICES, type ServiceSection } from './services';

/** Any service can be kept to an environment, so that key is read here and not by each of them. */
function serviceSection({
	settings = section({}),
}: Service): z.ZodType<ServiceSection | undefined> {
	return z
		.preprocess((value) => value ?? {}, z.looseObject({ environment: environmentName.optional() }))
		.transform(({ environment, ...own }, refinement) => {
			const parsed = settings.safeParse(own);
			for (const issue of parsed.error?.issues ?? []) refinement.addIssue({ ...issue });
			return { ...(parsed.data as object), environment };
		})
		.optional();
}

const serviceSections = Object.entries(SERVICES).map(
	([name, service]) => [name, serviceSection(service)] as const,
);

const configSchema = section({
	...gatewaySections,
	policy: policySchema,
	services: section(Object.fromEntries(serviceSections)),
});

export const readConfig = (): Configured['config'] =>
	loadYaml(readSettings().configFile, configSchema).value;

/** Throws an error that gives the line of every fault. */
export async function configure(
	file = readSettings().configFile,
	mayBeEmpty = true,
): Promise<Configured> {
	const { value: config, secrets, isEmpty } = loadYaml(file, configSchema);
	if (file && isEmpty && !mayBeEmpty)
		throw new Error(`${file} is empty. To drop every setting and rule, write {} in it.`);
	const [missing] = missingChannels({ config });
	if (missing) throw new Error(missing);
	for (const [name, { load }] of Object.entries(SERVICES)) {
		const given = config.services[name];
		if (given && load)
			config.services[name] = (await load(given, dirname(file ?? ''))) as ServiceSection;
	}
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
	const gateway = {
		...(await configure(settings.configFile)),
		settings,
		db: await openDatabase(settings.databaseUrl),
		log: openLog(),
		wake: () => undefined,
		indexes: new Map(),
	};
	await followConsole(gateway);
	await followIndexes(gateway);
	return gateway;
}

export async function withGateway(work: (gateway: Gateway) => Promise<void>): Promise<void> {
	const gateway = await openGateway();
	try {
		// A command must not depend on a server to chain the audit entries that it reads or writes.
		await chainEntries(gateway);
		await work(gateway);
		await chainEntries(gateway);
	} finally {
		await gateway.db.close();
	}
}

export async function reloadConfig(gateway: Gateway): Promise<void> {
	try {
		// A file is empty for a moment while it is being saved, and that must not drop the policy.
		const configured = await configure(gateway.settings.configFile, false);
		// Carried over, so that the console's rules do not lapse until they are next read.
		const { rules, limits, repeats } = gateway.config.policy;
		configured.config.policy.rules.push(...rules.filter(({ consoleId }) => consoleId));
		configured.config.policy.limits.push(...limits.filter(({ consoleId }) => consoleId));
		configured.config.policy.repeats.push(...repeats.filter(({ consoleId }) => consoleId));
		configured.config.pageHosts = gateway.config.pageHosts;
		Object.assign(gateway, configured);
		gateway.log.info('The config was reloaded');
	} catch (error) {
		gateway.log.error(
			{ faults: messageOf(error) },
			'The config was refused, and the old one stays in force',
		);
	}
}
