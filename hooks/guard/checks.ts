// What is made of a call before anyone is asked: check, look up, decide.
// Each function throws a HermesError for a call that is refused.
import { TOOL_SERVICE, toolAction, type HermesAction } from '../../core/action';
import { readAction } from '../../core/envelope';
import { HermesError, invalidData } from '../../core/error';
import { fieldsOf, textOf, type JsonObject } from '../../core/json';
import { evaluatePolicy, type Clearance } from '../../core/policy';
import { adapterRegistry, HermesActionRouter } from '../../core/router';
import { asType } from '../../core/routeFields';
import { valueOf } from '../../core/rules/subject';
import { invalidPolicy } from '../../core/rules/unmatched';
import { compileSchema, validationError } from '../../core/schema';
import { withoutUnset } from '../../core/schema/unset';
import { fetchKnown } from '../knownValues';
import { checkQuery } from '../preSend/toolCall';
import { argumentNames, newCall, type Awaited, type Call } from './call';
import { checkAddressParts, describeTool } from './describe';
import type { Ran } from './ran';
import { routeOfTool, type Guard } from './settings';
import type { Attached } from './tools';

/** The parts of a policy that the guard's panel does not have. */
const NO_LISTS = { allowed: [], blocked: [], sensitive: [], schemas: [], useBuiltInCatalog: false };
const router = new HermesActionRouter(adapterRegistry, [TOOL_SERVICE]);

export const factsOf = ({ found }: Call): JsonObject =>
	Object.fromEntries(
		found.filter(({ fact }) => fact !== undefined).map(({ name, fact }) => [name, fact]),
	);

/** The arguments that the tool declares, if they fit its schema. */
export function checked(tool: Attached, written: JsonObject): JsonObject {
	const names = argumentNames(tool);
	const taken = names.find((name) => name === 'tool' || name === 'toolCallId');
	if (taken)
		throw invalidPolicy(
			`n8n overwrites an argument named ${taken}. Rename it in "${tool.nodeName}".`,
			'tools',
		);
	const declared = Object.fromEntries(
		Object.entries(written).filter(([name]) => names.includes(name)),
	);
	const action = readAction(toolAction(tool.name, declared));
	if (action instanceof HermesError) throw action;
	const data = withoutUnset(action.data, [tool.schema]);
	const fault =
		validationError(compileSchema(tool.schema)(data, 'data')) ?? checkQuery(data, names);
	if (fault) throw fault;
	return data;
}

export function startCall(
	{ context }: Guard,
	tool: Attached | undefined,
	written: JsonObject,
): Call {
	if (!tool)
		throw invalidData('The guard has no such tool. It works only as the tool of an agent.');
	const data = checked(tool, written);
	const strays = Object.keys(written).filter((name) => !argumentNames(tool).includes(name));
	const notes =
		strays.length > 0
			? [`The tool has no argument ${strays.join(' or ').slice(0, 200)}, so that was left out.`]
			: [];
	return newCall(tool, data, context, notes);
}

/** A lookup whose arguments the call does not have is not made, and no rule can go by it. */
export function nextLookup(guard: Guard, call: Call): Awaited | undefined {
	for (const { name, tool, forTools, arguments: rows } of guard.lookups) {
		if (
			!forTools.some((one) => one.name === call.tool.name) ||
			call.found.some((one) => one.name === name)
		)
			continue;
		const subject = { data: call.data, context: call.context, facts: factsOf(call) };
		const values = rows.map((row) => [row.name, valueOf(row.field, subject)] as const);
		if (values.some(([, value]) => (value ?? '') === '')) {
			call.found.push({ name, fact: null });
			continue;
		}
		const { read_only, does } = describeTool(guard, tool);
		if (!read_only)
			throw invalidPolicy(
				`The lookup "${name}" uses ${tool.name}, which is not known only to read. If it does, add it to Tools That Only Read.`,
				'lookups',
			);
		const typeOf = (argument: string): string =>
			textOf(fieldsOf(fieldsOf(tool.schema.properties)[argument]).type).replace(
				'integer',
				'number',
			);
		const data = Object.fromEntries(
			values.map(([argument, value]) => [argument, asType(value ?? null, typeOf(argument))]),
		);
		const leadsElsewhere = checkAddressParts(does, data);
		if (leadsElsewhere) throw leadsElsewhere;
		return { kind: 'lookup', name, tool, data: checked(tool, data) };
	}
	return undefined;
}

export function noteLookup(
	call: Call,
	{ name, tool, data }: Extract<Awaited, { kind: 'lookup' }>,
	ran: Ran,
): void {
	// Without the answer, which may be about someone else's record.
	if ('failure' in ran && ran.code !== '404')
		throw new HermesError(
			'LOOKUP_FAILED',
			`The lookup "${name}" failed${ran.code && ` (${ran.code})`}, so nothing was done. Try again shortly.`,
		);
	// A Hermes tool cuts its answer for a model, and a rule must not go by a part of a record.
	if ('output' in ran && fieldsOf(ran.output).is_cut === true)
		throw new HermesError(
			'LOOKUP_FAILED',
			`The lookup "${name}" gave too long an answer, so nothing was done.`,
		);
	const fact = 'output' in ran && JSON.stringify(ran.output) !== '[]' ? ran.output : undefined;
	call.found.push({ name, read: { route: routeOfTool(tool), data }, fact });
}

export async function judge(
	{ n8n, credential, rules }: Guard,
	action: HermesAction,
	call: Call,
): Promise<Clearance> {
	const given = { rules, context: call.context, facts: factsOf(call) };
	const known = credential && (await fetchKnown(n8n, credential, action, given));
	const schema = { 'x-read-only': action.tool?.read_only };
	const clearance = evaluatePolicy(action, {
		...NO_LISTS,
		...given,
		approvalMode: credential?.approvalMode ?? 'require_approval_for_sensitive_actions',
		apiRoutes: new Map([
			[routeOfTool(call.tool), { label: call.tool.name, schema, isSetUp: true }],
		]),
		router,
		known,
	});
	if (clearance instanceof HermesError) throw clearance;
	return clearance;
}
