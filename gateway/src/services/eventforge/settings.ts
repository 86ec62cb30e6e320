import { z } from 'zod';
import { checkBaseUrl } from '../../../../core/url';
import { baseUrl, section } from '../../platform/config/values';

export const settings = section({
	base_url: baseUrl
		.refine((url) => !checkBaseUrl(url, false), 'must be https://, unless it is on this machine')
		.default('http://127.0.0.1:4310'),
	workspace_id: z.string().trim().min(1).optional(),
	allow_relay: z.boolean().default(false),
	auto_start: z.boolean().default(false),
	bundle_path: z.string().trim().min(1).optional(),
});

/** An EventForge control plane. */
export type Plane = z.output<typeof settings>;

/** Nothing unless the config has the section, which may be empty. */
export function planeOf(config: { services: Record<string, unknown> }): Plane | undefined {
	return config.services.eventforge as Plane | undefined;
}
