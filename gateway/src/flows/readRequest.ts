import { routeOf, type HermesAction } from '../../../core/action';
import { readContext } from '../../../core/context';
import { readAction } from '../../../core/envelope';
import { HermesError } from '../../../core/error';
import { withoutUnset } from '../../../core/schema/unset';
import { type Rulebook, schemasOf } from '../policy/judge';
import { requestedRepeatRule } from '../policy/repeats';

/**
 * The one reading of an action, for every door. Throws a HermesError if it is none. `given` is its
 * context, which a door must take from where no model can write.
 */
export function readRequest(rulebook: Rulebook, source: unknown, given: unknown): HermesAction {
	const action = readAction(source);
	if (action instanceof HermesError) throw action;
	const context = readContext(given);
	if (context instanceof HermesError) throw context;
	requestedRepeatRule(action);
	const data = withoutUnset(action.data, schemasOf(rulebook, routeOf(action)));
	return { ...action, data, ...(context && { context }) };
}
