import { routeOf } from '../../core/action';
import { splitRoute } from '../../core/catalog';
import { HermesError } from '../../core/error';
import { describeOffers, offersUnder, routesOrCatalog } from '../../core/offers';
import type { Policy } from '../../core/policy';
import { refusalOutcome } from '../../core/result';
import type { Decision } from '../job';

/** For a tool whose model names the route: if it names none that can be used, it is told those that can. */
export function offerRoutes(decision: Decision, policy: Policy): Decision {
	// A rule's own message says more than the list.
	if (decision.kind === 'refused' && decision.outcome.error?.code === 'BLOCKED_ACTION')
		return decision;
	const asked = decision.action ? routeOf(decision.action) : '';
	const offers = offersUnder({ ...policy, apiRoutes: routesOrCatalog(policy.apiRoutes) });
	// A route that the API does not list may still be one that the builder has named.
	const isListed =
		!!policy.apiRoutes?.size ||
		!policy.router.services().includes(splitRoute(asked).target_service);
	if (offers.some(({ action }) => routeOf(action) === asked) || (asked && !isListed))
		return decision;
	const message = `Nothing was done${asked ? `: "${asked}" cannot be used` : ''}. Call this tool again with one of the routes in result.routes, and its data.`;
	const outcome = refusalOutcome(new HermesError('NO_ACTION_FOUND', message), 'invalid');
	return { kind: 'refused', outcome: { ...outcome, result: { routes: describeOffers(offers) } } };
}
