import { fingerprintOf, routeOf, type HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { formBy } from '../../../core/forms/plainForm';
import { canonicalJson, isObject, sha256, type JsonObject } from '../../../core/json';
import { plainData, type Rulebook, type Situation } from './judge';

/** What an action does, worked out once. */
export type Content = Pick<Situation, 'action' | 'form'> & {
	route: string;
	/** A hash of the route and of `data` as it was written. */
	fingerprint: string;
	/** A hash of the route, what is sent and the context. An approval is for one of these. */
	contentKey: string;
	/** Where the service leaves fields out: the content for a workflow, which is given them all. */
	whole?: Content;
};

/** `name` is a field, or a path to one such as `template.colour`. */
function without(fields: JsonObject, name: string): JsonObject {
	if (Object.hasOwn(fields, name))
		return Object.fromEntries(Object.entries(fields).filter(([key]) => key !== name));
	const [first, ...rest] = name.split('.');
	const inner = fields[first];
	return isObject(inner) ? { ...fields, [first]: without(inner, rest.join('.')) } : fields;
}

export function plainFormOf(
	{ handlers }: Rulebook,
	action: HermesAction,
	unused: string[] = [],
): Content['form'] {
	const written = unused.reduce(without, action.data);
	const form = formBy(handlers.get(routeOf(action))?.plainForm, written);
	return form instanceof HermesError || written === action.data ? form : { ...form, written };
}

export function contentOf(rulebook: Rulebook, action: HermesAction): Content {
	const { context, tool } = action;
	const route = routeOf(action);
	const fingerprint = fingerprintOf(action);
	const contentWithout = (unused: string[]): Content => {
		const form = plainFormOf(rulebook, action, unused);
		const data = plainData({ form, written: action.data });
		const contentKey =
			data === action.data && !context && !tool
				? fingerprint
				: sha256(canonicalJson({ route, data, context, tool: tool?.version }));
		return { action, route, form, fingerprint, contentKey };
	};
	const whole = contentWithout([]);
	const unused = rulebook.handlers.get(route)?.unusedIn?.(action.data) ?? [];
	return unused.length > 0 ? { ...contentWithout(unused), whole } : whole;
}
