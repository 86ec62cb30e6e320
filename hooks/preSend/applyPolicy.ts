import type { HermesAction } from '../../core/action';
import { ENDPOINTS } from '../../core/api';
import { HermesError } from '../../core/error';
import type { JsonObject } from '../../core/json';
import { refused, type Asking, type Decision } from '../job';
import { fetchKnown } from '../knownValues';
import { readPolicy, type CheckedPolicy } from '../policy';
import type { Item } from '../run';
import { readAsking } from './asking';
import { readCapabilities } from './capabilities';
import { decide, type Grounds } from './decide';
import { lastPreSend, type Decided } from './hook';
import { offerRoutes } from './offerRoutes';
import { validatedIn, type Validated } from './validateActions';

type CheckedGrounds = Grounds & { policy: CheckedPolicy };
type Given = { endpoint: string; asking: Asking; context?: JsonObject; ownService?: string };

/** Learns the API's routes and features, and reads the node's policy in their light. */
export async function gatherGrounds(
	item: Item,
	{ endpoint, asking, context, ownService }: Given,
	action?: JsonObject,
): Promise<CheckedGrounds | HermesError> {
	const isLocalOnly = endpoint === ENDPOINTS.validate && item.options.localOnly === true;
	const api = isLocalOnly
		? { routes: undefined, features: {} }
		: await readCapabilities(item, action);
	if (api instanceof HermesError) return api;
	const policy = readPolicy(item, api.routes, ownService);
	if (policy instanceof HermesError) return policy;
	const { features } = api;
	return { run: item.run, endpoint, policy: { ...policy, context }, asking, features, isLocalOnly };
}

async function withKnownValues(
	{ n8n, run }: Item,
	action: HermesAction,
	grounds: Grounds,
): Promise<Grounds> {
	const { policy, features } = grounds;
	const known = features.known_values && (await fetchKnown(n8n, run.credential, action, policy));
	return known ? { ...grounds, policy: { ...policy, known } } : grounds;
}

export async function decideAll(
	item: Item,
	{ checked, offersRoutes, context, isList, isFromFields = false }: Validated,
	endpoint: string,
): Promise<Decided> {
	const asking = readAsking(item);
	const job = { endpoint, asking, context, isList, isFromFields };
	const decisions: Decision[] = [];
	let grounds: CheckedGrounds | HermesError | undefined;
	for (const one of checked) {
		const wantsRoutes =
			offersRoutes && one.kind !== 'action' && one.outcome.error?.code === 'NO_ACTION_FOUND';
		if (one.kind !== 'action' && !wantsRoutes) {
			decisions.push(one);
			continue;
		}
		if (!grounds || grounds instanceof HermesError)
			grounds = await gatherGrounds(item, job, one.action);
		if (grounds instanceof HermesError) decisions.push(refused(grounds, { action: one.action }));
		else {
			const decision =
				one.kind === 'action'
					? decide(one.action, await withKnownValues(item, one.action, grounds))
					: one;
			decisions.push(offersRoutes ? offerRoutes(decision, grounds.policy) : decision);
		}
	}
	if (!grounds || grounds instanceof HermesError) return { ...job, decisions };
	const canGroup = !!grounds.features.batches && !!grounds.features.on_approval;
	return { ...job, decisions, canGroup, warnings: grounds.policy.warnings };
}

/** preSend: applies the lists, the data schemas, the rules and the approval mode to each action. */
export const applyPolicy = lastPreSend(
	async (item) => await decideAll(item, validatedIn.get(item) as Validated, item.declared.url),
);
