import type { z } from 'zod';
import { SERVICES } from '../services';
import { duration, section } from './values';

const services = Object.entries(SERVICES).flatMap(([name, service]) =>
	service.settings ? [[name, service.settings.optional()] as const] : [],
);

export const configSchema = section({
	approvals: section({ expire_after: duration.prefault('24h') }),
	services: section(Object.fromEntries(services)),
});

export type Config = z.output<typeof configSchema>;
