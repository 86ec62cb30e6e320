import { callbackRefusal } from '../../platform/callbacks';
import type { Caller } from '../../policy/caller';
import { noteRefusedHost } from '../../records/callbackHosts';
import type { Gateway } from '../gateway';

/** Throws if the gateway may not call the address, whose host an admin is then shown. */
export async function checkCallbackUrl(
	gateway: Gateway,
	address: string,
	caller: Caller,
): Promise<void> {
	const refusal = callbackRefusal(gateway, address, caller);
	if (!refusal) return;
	if (refusal.details.host)
		await gateway.db.transaction((tx) => noteRefusedHost(tx, caller, address));
	throw refusal;
}
