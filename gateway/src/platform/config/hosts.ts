import { z } from 'zod';

/** Without a port, every port of the host. */
export type AllowedHost = { hostname: string; port?: number };

const HINT = 'must be a host or host:port, such as n8n.example.com, n8n:5678 or [::1]';
const HOST = /^(\[[\da-f:.]+\]|[^\s:/\\?#@*,]+)(?::(\d+))?$/i;

const host = z
	.string(HINT)
	.trim()
	.refine((text) => HOST.test(text) && URL.canParse(`http://${text}`), HINT)
	.transform((text): AllowedHost => {
		const port = HOST.exec(text)?.[2];
		// Spelt by the parser that reads the addresses, so that case and notation cannot differ.
		return { hostname: new URL(`http://${text}`).hostname, port: port ? Number(port) : undefined };
	});

export const hostList = z.array(host, 'must be a list of hosts, such as [n8n.example.com]');

export const portOf = (url: URL): number =>
	Number(url.port || (url.protocol === 'https:' ? 443 : 80));

/** For an http or https address. */
export function isHostAllowed(hosts: AllowedHost[], url: URL): boolean {
	const port = portOf(url);
	return hosts.some((host) => host.hostname === url.hostname && (host.port ?? port) === port);
}
