import { routeOf, type HermesAction } from '../../../../core/action';
import { readContext } from '../../../../core/context';
import { readAction } from '../../../../core/envelope';
import { HermesError } from '../../../../core/error';
import { blanksIn, withoutUnset } from '../../../../core/schema/unset';
import type { Reader } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { schemasOf, type Rulebook } from '../../policy/judge';
import { requestedRepeatRule } from '../../policy/repeats';
import type { Gateway } from '../gateway';
import { liveSpecs } from './routeRegistry';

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

/** Also by the schema of the workflow that performs the route, which is in the database. */
export async function readLiveRequest(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
	source: unknown,
	given: unknown,
): Promise<HermesAction> {
	const action = readRequest(gateway, source, given);
	if (blanksIn(action.data).length === 0) return action;
	const specs = await liveSpecs(reader, gateway, caller, routeOf(action));
	return {
		...action,
		data: withoutUnset(
			action.data,
			specs.map(({ schema }) => schema),
		),
	};
}
