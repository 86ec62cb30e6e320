import type { z } from 'zod';
import { policySchema } from '../policy/schema';
import { SERVICES } from '../services';
import { hostList } from './hosts';
import { duration, section, timeZone } from './values';

const services = Object.entries(SERVICES).flatMap(([name, service]) =>
	service.settings ? [[name, service.settings.optional()] as const] : [],
);

export const configSchema = section({
	time_zone: timeZone.optional(),
	approvals: section({ expire_after: duration.prefault('24h') }),
	audit: section({ purge_payloads_after: duration.optional() }),
	callbacks: section({ allowed_hosts: hostList.prefault(['localhost', '127.0.0.1', '[::1]']) }),
	// Below the node's 30 seconds, so that the caller hears the outcome.
	workers: section({ timeout: duration.prefault('25s') }),
	policy: policySchema,
	services: section(Object.fromEntries(services)),
});

export type Config = z.output<typeof configSchema>;
