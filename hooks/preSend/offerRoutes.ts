import { routeOf } from '../../core/action';
import type { ApiRoutes } from '../../core/capabilities';
import { splitRoute } from '../../core/catalog';
import { HermesError } from '../../core/error';
import { describeOffers, offersUnder, routesOrCatalog } from '../../core/offers';
import type { Policy } from '../../core/policy';
import { refusalOutcome } from '../../core/result';
import type { Plan, Step } from '../plan';
import { policyOf } from '../policy';

function listing(policy: Policy, asked: string): Step | undefined {
	const offers = offersUnder({ ...policy, apiRoutes: routesOrCatalog(policy.apiRoutes) });
	// A route that the API does not list may still be one that the builder has named.
	const isListed =
		!!policy.apiRoutes?.size ||
		!policy.router.services().includes(splitRoute(asked).target_service);
	if (offers.some(({ action }) => routeOf(action) === asked) || (asked && !isListed))
		return undefined;
	const message = `Nothing was done${asked ? `: "${asked}" cannot be used` : ''}. Call this tool again with one of the routes in result.routes, and its data.`;
	const outcome = refusalOutcome(new HermesError('NO_ACTION_FOUND', message), 'invalid');
	return { outcome: { ...outcome, result: { routes: describeOffers(offers) } } };
}

/** For a tool whose model names the route: if it names none that can be used, it is told those that can. */
export function withRouteChoices(step: Step, plan: Plan, isLocalOnly: boolean): Step {
	if (step.outcome && !step.action && step.outcome.error?.code !== 'NO_ACTION_FOUND') return step;
	const asked = step.action ? routeOf(step.action) : '';
	const choose = (apiRoutes?: ApiRoutes): Step => {
		const policy = policyOf(plan, apiRoutes);
		if (policy instanceof HermesError) return { outcome: refusalOutcome(policy) };
		const judged = (apiRoutes && step.reconsider?.(apiRoutes)) || step;
		// A rule's own message says more than the list.
		if (judged.outcome?.error?.code === 'BLOCKED_ACTION') return judged;
		return listing(policy, asked) ?? judged;
	};
	return isLocalOnly ? choose() : { action: step.action, reconsider: choose };
}
