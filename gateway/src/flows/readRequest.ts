import { routeOf, type HermesAction } from '../../../core/action';
import { readAction } from '../../../core/envelope';
import { HermesError } from '../../../core/error';
import { withoutUnset } from '../../../core/schema/unset';
import { specsOf, type Rulebook } from '../policy/judge';

/** The one reading of an action, for every door. Throws a HermesError if it is none. */
export function readRequest(rulebook: Rulebook, source: unknown): HermesAction {
	const action = readAction(source);
	if (action instanceof HermesError) throw action;
	const schemas = specsOf(rulebook, routeOf(action)).map(({ schema }) => schema);
	return { ...action, data: withoutUnset(action.data, schemas) };
}
