import type {
	AssignmentCollectionValue,
	IExecuteSingleFunctions,
	ResourceMapperValue,
} from 'n8n-workflow';
import { routeByLabel, splitRoute } from '../../core/catalog';
import { HermesError, invalidData } from '../../core/error';
import { noActionFound, type Reading } from '../../core/extract/found';
import { parseJson } from '../../core/extract/parse';
import { isObject, type Json, type JsonObject } from '../../core/json';
import { asType } from '../../core/routeFields';
import { checkNotFromModel } from '../notFromModel';
import { readAssignments } from '../options';
import { routeIn } from '../policy';
import type { Run } from '../run';

/** The one argument that stands for all of `data`, where a route describes no fields. */
export const WHOLE_DATA = '*';

function isGiven(value: unknown): boolean {
	return value !== undefined && value !== null && value !== '' && value !== Infinity;
}

function dataIn(written: unknown): JsonObject | HermesError {
	const data =
		typeof written === 'string' ? parseJson(written.trim() || '{}', 'data', true) : (written ?? {});
	if (data instanceof HermesError || isObject(data)) return data;
	return invalidData('data must be a JSON object.');
}

/** In a tool, a field that the builder sets must not take its value from the model behind their back. */
function checkFixedFields(n8n: IExecuteSingleFunctions, run: Run): HermesError | undefined {
	const { fields, otherFields } = run.node.parameters as {
		fields?: ResourceMapperValue;
		otherFields?: Partial<AssignmentCollectionValue>;
	};
	const values = [
		...Object.values(fields?.value ?? {}),
		...(otherFields?.assignments ?? []).map(({ value }) => value),
	];
	const fixed = values.filter((value) => !/\$fromAI/i.test(String(value)));
	const refusal = checkNotFromModel(n8n, run, fixed, 'A field');
	return refusal && invalidData(refusal.message);
}

function readFields(n8n: IExecuteSingleFunctions, run: Run): JsonObject | HermesError {
	const refusal = run.isTool ? checkFixedFields(n8n, run) : undefined;
	if (refusal) return refusal;
	// Read whole, or n8n would check the values itself and stop the node with no result.
	const { value, schema = [] } = n8n.getNodeParameter('fields', {}) as Partial<ResourceMapperValue>;
	const others = readAssignments(n8n.getNodeParameter('otherFields', {}));
	if (typeof others === 'string') return invalidData(`In Other Fields, ${others}.`);
	const fromModel = schema.filter(({ display }) => run.isTool && !display);
	const fixed = n8n.getNodeParameter('fixedFields', []) as string[];
	const stale = fromModel.find(({ id }) => fixed.includes(id));
	// The editor keeps the old form while any expression in the node cannot be worked out.
	if (stale)
		return invalidData(
			`The field ${stale.id} is to be set in the node, but has no value there. Refresh the list under Fields, and fill it in.`,
		);
	const shown = Object.entries(value ?? {}).filter(
		([name]) => !schema.some(({ id, removed, display }) => id === name && (removed || !display)),
	);
	const given = [
		...fromModel.map(({ id, defaultValue }) => [id, defaultValue] as const),
		...shown,
	].filter(([, one]) => isGiven(one));
	const typed = given.map(([name, one]) => [
		name,
		asType(one as Json, schema.find(({ id }) => id === name)?.type),
	]);
	const { [WHOLE_DATA]: whole, ...named } = Object.fromEntries(typed) as JsonObject;
	const rest = dataIn(whole);
	return rest instanceof HermesError ? rest : { ...rest, ...named, ...others };
}

/** With no route picked, a tool takes the route and its data from the model. */
export function modelNamesRoute({ isTool, node }: Run): boolean {
	return isTool && !routeIn(node.parameters.route);
}

/** The action that Route and its fields make. */
export function readPickedRoute(n8n: IExecuteSingleFunctions, run: Run): Reading {
	const isFromModel = modelNamesRoute(run);
	const named = routeIn(n8n.getNodeParameter(isFromModel ? 'routeFromModel' : 'route', ''));
	const route = routeByLabel.get(named) ?? named;
	if (!/.\../.test(route))
		return noActionFound(
			named ? `"${named}" is not a route, such as tasks.create` : 'no Route is chosen',
		);
	const data = isFromModel
		? dataIn(n8n.getNodeParameter('dataFromModel', ''))
		: readFields(n8n, run);
	return data instanceof HermesError ? data : { drafts: [{ ...splitRoute(route), data }] };
}
