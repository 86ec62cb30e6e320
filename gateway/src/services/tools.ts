import type { Tool } from '../../../core/action';
import { sha256 } from '../../../core/json';
import { compileRouteSpec, type RouteSpec } from '../../../core/routeSpec';
import { notDone } from './outcome';
import type { Handler } from './service';

const MOST_KEPT = 500;
/** Compiling a schema takes longer than all the rest of a call. */
const specs = new Map<string, RouteSpec>();

/** For a tool that its caller runs. Throws if the tool's schema is broken. */
export function toolHandler(route: string, { schema, does, read_only, allowed }: Tool): Handler {
	const marks = { 'x-read-only': !!read_only, 'x-sensitive': !read_only && !allowed };
	const whole = { type: 'object', ...schema, ...marks };
	const key = sha256(route + JSON.stringify(whole));
	if (specs.size > MOST_KEPT) specs.clear();
	if (!specs.has(key)) specs.set(key, compileRouteSpec(route, whole));
	return {
		claimed: specs.get(key),
		isOwnRecords: true,
		prepare: () => ({
			request: does ?? {},
			unused: [],
			perform: async () => notDone('SERVICE_ERROR', 'Only its own workflow can run this tool.'),
		}),
	};
}
