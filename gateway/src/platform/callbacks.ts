import { HermesError } from '../../../core/error';
import { hostList, isHostAllowed } from './config/hosts';
import type { GatewaySections } from './config/sections';

/** PostgreSQL indexes no value above 2,704 bytes. */
const LONGEST_URL = 2000;

const THIS_MACHINE = hostList.parse(['localhost', '127.0.0.1', '[::1]']);

/** Who names the address. None for one that was accepted earlier. */
type NamedBy = { isRemote?: boolean };

/** Names only the host: the rest of the address can hold a token. */
export function callbackRefusal(
	gateway: { config: GatewaySections },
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
	const message = `The gateway may not call ${url.host}. Add it to callbacks.allowed_hosts in the gateway's config.`;
	return new HermesError('CALLBACK_NOT_ALLOWED', message, { host: url.host });
}

export function checkCallbackUrl(
	gateway: { config: GatewaySections },
	url: string,
	namedBy: NamedBy,
): void {
	const refusal = callbackRefusal(gateway, url, namedBy);
	if (refusal) throw refusal;
}
