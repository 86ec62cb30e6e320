import { BlockList, isIP } from 'node:net';
import { HermesError } from '../../../core/error';
import { isLoopback } from '../../../core/url';
import { hostList, isHostAllowed, portOf } from './config/hosts';
import type { GatewaySections } from './config/sections';

/** PostgreSQL indexes no value above 2,704 bytes. */
const LONGEST_URL = 2000;

const THIS_MACHINE = hostList.parse(['localhost', '127.0.0.1', '[::1]']);

/** Who names the address. None for one that was accepted earlier. */
type NamedBy = { isRemote?: boolean };

/** With the `host:port` of each that an admin has allowed. No file can write that. */
export type WithPageHosts = { pageHosts?: string[] };

/** Where clouds hand out a machine's credentials, and addresses that are no one machine's. */
const NO_N8N = new BlockList();
for (const range of [
	'0.0.0.0/8',
	'100.100.100.200/32',
	'168.63.129.16/32',
	'169.254.0.0/16',
	'192.0.0.0/24',
	'224.0.0.0/3',
	// For this machine in the spelling [::ffff:127.0.0.1].
	'127.0.0.0/8',
	'::/96',
	'64:ff9b::/96',
	'fd00:ec2::/32',
	'fe80::/10',
	'ff00::/8',
]) {
	const [address, prefix] = range.split('/');
	NO_N8N.addSubnet(address, Number(prefix), address.includes(':') ? 'ipv6' : 'ipv4');
}
const METADATA_NAME =
	/^(?:metadata|metadata\.goog|metadata\.google\.internal|instance-data(?:\..+)?)$/;

/** The `host:port` that an admin may allow for this address, if there is one. */
export function allowableHost(address: string, namedBy?: NamedBy): string | undefined {
	const url = URL.parse(address);
	if (!url || !/^https?:$/.test(url.protocol) || url.hostname.length > 253) return undefined;
	const host = `${url.hostname}:${portOf(url)}`;
	const name = url.hostname.replace(/\.$/, '');
	if (isLoopback(name)) return namedBy?.isRemote ? undefined : host;
	const ip = name.replace(/^\[|\]$/g, '');
	const isClosed = isIP(ip)
		? NO_N8N.check(ip, isIP(ip) === 6 ? 'ipv6' : 'ipv4')
		: METADATA_NAME.test(name) || !/^[\w.-]+$/.test(name);
	return isClosed ? undefined : host;
}

/** Names only the host: the rest of the address can hold a token. */
export function callbackRefusal(
	gateway: { config: GatewaySections & WithPageHosts },
	address: string,
	namedBy?: NamedBy,
): HermesError | undefined {
	const url = URL.parse(address);
	if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
		const message =
			'A callback must be an http:// or https:// address with no user name or password, on a host in callbacks.allowed_hosts.';
		return new HermesError('CALLBACK_NOT_ALLOWED', message);
	}
	if (Math.max(url.href.length, Buffer.byteLength(address)) > LONGEST_URL) {
		const message = `A callback may have ${LONGEST_URL} characters, once percent-encoded.`;
		return new HermesError('CALLBACK_NOT_ALLOWED', message);
	}
	// A caller elsewhere must not reach, through the gateway, the ports that only this machine can.
	const hosts = gateway.config.callbacks.allowed_hosts ?? (namedBy?.isRemote ? [] : THIS_MACHINE);
	if (isHostAllowed(hosts, url)) return undefined;
	const allowable = allowableHost(address, namedBy);
	if (allowable && gateway.config.pageHosts?.includes(allowable)) return undefined;
	const remedy = allowable ? 'An admin can allow it on the People page, or add' : 'Add';
	const message = `The gateway may not call ${url.host}. ${remedy} it to callbacks.allowed_hosts in the gateway's config.`;
	return new HermesError('CALLBACK_NOT_ALLOWED', message, { host: url.host });
}
