import { fingerprintOf, routeOf, type HermesAction } from '../../../core/action';
import { canonicalJson, sha256 } from '../../../core/json';
import { plainData, plainFormOf, type Rulebook, type Situation } from './judge';

/** What an action does, worked out once. */
export type Content = Pick<Situation, 'action' | 'form'> & {
	route: string;
	/** A hash of the route and of `data` as it was written. */
	fingerprint: string;
	/** Two actions are the same if they share this hash of the route, what is sent and the context. */
	contentKey: string;
};

export function contentOf(rulebook: Rulebook, action: HermesAction): Content {
	const { context } = action;
	const route = routeOf(action);
	const form = plainFormOf(rulebook, action);
	const data = plainData({ form, written: action.data });
	const fingerprint = fingerprintOf(action);
	const contentKey =
		data === action.data && !context
			? fingerprint
			: sha256(canonicalJson({ route, data, context }));
	return { action, route, form, fingerprint, contentKey };
}
