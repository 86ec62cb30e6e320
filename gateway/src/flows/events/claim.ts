import { HermesError } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { matchesPattern } from '../../../../core/patterns';
import { environmentOf, environmentOfOwner, plainName, type Caller } from '../../policy/caller';
import { freeRoute, holdRoute, listHeldRoutes, lockHeldRoutes } from '../../records/heldRoutes';
import { addSubscription, type Subscription } from '../../records/subscriptions';
import { overlaps } from '../../services/workflows/claims';
import { isOfferedIn } from '../actions/routeRegistry';
import type { Gateway } from '../gateway';
import { checkCallbackUrl } from './checkCallback';

/** Each claim is compared with all that is held, so that list must not grow without end. */
const MOST_FOR_ONE_OWNER = 1000;

function taken(message: string): HermesError {
	return new HermesError('FORBIDDEN', message, { rule: 'route: held' });
}

/** The config holds the routes that it sets up. Nobody sets up the gateway's own records. */
function checkNotConfigured({ handlers }: Gateway, caller: Caller, pattern: string): void {
	for (const [route, handler] of handlers) {
		const isSetUp = !handler.isOwnRecords && isOfferedIn(environmentOf(caller), handler);
		if (isSetUp && matchesPattern(pattern, route))
			throw taken(
				`The gateway's config already performs ${route}. Choose other routes, or take it out of the config.`,
			);
	}
}

/** Has the address perform the routes. Throws if one of them is somebody else's. */
export async function claimFor(
	gateway: Gateway,
	caller: Caller,
	address: string,
	patterns: string[],
	details: JsonObject,
): Promise<Subscription> {
	await checkCallbackUrl(gateway, address, caller);
	return gateway.db.transaction(async (tx) => {
		await lockHeldRoutes(tx);
		const held = await listHeldRoutes(tx);
		const own = held.filter(({ owner }) => owner === caller.name).map(({ pattern }) => pattern);
		const others = held.filter(
			({ owner }) => owner !== caller.name && environmentOfOwner(owner) === environmentOf(caller),
		);
		const fresh = patterns.filter((pattern) => !own.includes(pattern));
		if (fresh.length > 0 && own.length + fresh.length > MOST_FOR_ONE_OWNER)
			throw taken(
				`One name may hold ${MOST_FOR_ONE_OWNER} routes. An admin can free some on the People page.`,
			);
		for (const pattern of fresh) {
			checkNotConfigured(gateway, caller, pattern);
			for (const other of others.filter((one) => overlaps(one.pattern, pattern))) {
				if (other.has_key)
					throw taken(
						`${other.pattern} is held by the key "${plainName(other.owner)}". Use a key with that name, or have an admin free the route on the People page.`,
					);
				// Or a new key with the old name would bring its claim back.
				await freeRoute(tx, other, caller.name);
			}
			await holdRoute(tx, { owner: caller.name, pattern });
		}
		return addSubscription(tx, caller, new URL(address).href, patterns, details);
	});
}
