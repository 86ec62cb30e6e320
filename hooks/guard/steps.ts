// One call's way through the guard: check, look up, decide, ask, reserve, run, report, tell.
// Each function throws a HermesError for a call that is refused.
import type { INode } from 'n8n-workflow';
import { TOOL_SERVICE, type HermesAction } from '../../core/action';
import { approvalRequired } from '../../core/approval';
import { readAction } from '../../core/envelope';
import { HermesError, invalidData } from '../../core/error';
import { canonicalJson, fieldsOf, sha256, textOf, type JsonObject } from '../../core/json';
import { evaluatePolicy, type Clearance } from '../../core/policy';
import { likenessOfData } from '../../core/repeats';
import { refusalOutcome, type Outcome } from '../../core/result';
import { adapterRegistry, HermesActionRouter } from '../../core/router';
import { asType } from '../../core/routeFields';
import { valueOf } from '../../core/rules/subject';
import { invalidPolicy } from '../../core/rules/unmatched';
import { compileSchema, validationError } from '../../core/schema';
import { withoutUnset } from '../../core/schema/unset';
import { fetchKnown } from '../knownValues';
import { memoryOf } from '../n8nInternals';
import { checkQuery } from '../preSend/toolCall';
import { ask, refusalIn } from './ask';
import { argumentNames, type Awaited, type Call, type Step } from './call';
import { checkAddressParts, describeTool } from './describe';
import { canSleep, fetchApproval, report, reserve } from './gateway';
import { outcomeOf, type Ran } from './ran';
import { routeOfTool, type Guard } from './settings';
import { nodeNamed, type Attached } from './tools';

const MOST_ROUNDS = 50;
const FILED =
	'A person has been asked, and this agent cannot wait for that, so nothing is done yet. Once they have approved, the same call will run.';
const NEAR_MATCH = {
	approvalRule: 'repeat: on_repeat',
	message: 'It differs from an earlier call only in a remark.',
};
const router = new HermesActionRouter(adapterRegistry, [TOOL_SERVICE]);

const tell = (outcome: Outcome): Step => ({ kind: 'tell', outcome });
const factsOf = ({ found }: Call): JsonObject =>
	Object.fromEntries(
		found.filter(({ fact }) => fact !== undefined).map(({ name, fact }) => [name, fact]),
	);
const outcomesSoFar = ({ n8n }: Guard): Record<string, Outcome> =>
	(memoryOf(n8n).outcomes ??= {}) as Record<string, Outcome>;

function actionOf({ name }: Attached, data: JsonObject): HermesAction {
	return { action: name, target_service: TOOL_SERVICE, operation: name, data };
}

/** The arguments that the tool declares, if they fit its schema. */
function checked(tool: Attached, written: JsonObject): JsonObject {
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
	const action = readAction(actionOf(tool, declared));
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
	return { tool, data, context, notes, found: [], keys: [], rounds: 0 };
}

/** A lookup whose arguments the call does not have is not made, and no rule can go by it. */
function nextLookup(guard: Guard, call: Call): Step | undefined {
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

async function judge(
	{ n8n, credential, rules }: Guard,
	action: HermesAction,
	call: Call,
): Promise<Clearance> {
	const given = { rules, context: call.context, facts: factsOf(call) };
	const known = credential && (await fetchKnown(n8n, credential, action, given));
	const schema = { 'x-read-only': action.tool?.read_only };
	const clearance = evaluatePolicy(action, {
		approvalMode: credential?.approvalMode ?? 'require_approval_for_sensitive_actions',
		...{ allowed: [], blocked: [], sensitive: [], schemas: [], useBuiltInCatalog: false },
		apiRoutes: new Map([
			[routeOfTool(call.tool), { label: call.tool.name, schema, isSetUp: true }],
		]),
		...{ router, known, ...given },
	});
	if (clearance instanceof HermesError) throw clearance;
	return clearance;
}

/** Goes on from a request for approval, with its edit and with new facts. */
async function afterApproval(guard: Guard, call: Call, id: string): Promise<Step> {
	const approval = await fetchApproval(guard, id);
	const data = checked(call.tool, fieldsOf(fieldsOf(approval.action).data));
	const isEdited = approval.status === 'approved' && approval.original_data;
	if (isEdited && canonicalJson(data) !== canonicalJson(call.data))
		call.notes.push(`A person changed the arguments to ${JSON.stringify(data)}.`);
	if (approval.status === 'approved' && approval.comment)
		call.notes.push(`The approver wrote: ${textOf(approval.comment)}`);
	return await advance(guard, Object.assign(call, { data, approvalId: id, found: [] }));
}

async function afterReserving(
	guard: Guard,
	call: Call,
	action: HermesAction,
	outcome: Outcome,
): Promise<Step> {
	const result = fieldsOf(outcome.result);
	if (outcome.error?.code === 'FACTS_OUTDATED')
		return await advance(
			guard,
			Object.assign(call, { found: [], turns: fieldsOf(outcome.error.details.turns) }),
		);
	if (outcome.status === 'completed')
		return tell({ ...outcome, result: result.output ?? result, replayed: true });
	if (outcome.status !== 'approval_pending') return tell(outcome);
	const request = {
		approval_id: textOf(result.approval_id),
		review_url: textOf(result.review_url),
	};
	if (result.approval_status === 'approved')
		return await afterApproval(guard, call, request.approval_id);
	if (canSleep(guard)) return { kind: 'approval', ...request };
	call.notes.push(FILED);
	return tell({
		...refusalOutcome(approvalRequired(action, textOf(result.rule), textOf(result.message))),
		result: request,
	});
}

export async function advance(guard: Guard, call: Call): Promise<Step> {
	const tool = describeTool(guard, call.tool);
	const leadsElsewhere = checkAddressParts(tool.does, call.data);
	if (leadsElsewhere) throw leadsElsewhere;
	const isRead = !!tool.read_only;
	const { same, stem } = likenessOfData(call.data);
	const keyOf = (data: string): string =>
		sha256(canonicalJson([call.tool.name, data, call.context, tool.version]));
	const [key, nearKey] = [keyOf(same), keyOf(`like ${stem}`)];
	call.keys = [...new Set([...call.keys, key, nearKey])];
	// Before the lookups, since the first run may be what has changed the facts.
	const earlier = outcomesSoFar(guard)[key];
	if (earlier && !call.approvalId) return tell({ ...earlier, replayed: true });
	const lookup = nextLookup(guard, call);
	if (lookup) return lookup;
	if (++call.rounds > MOST_ROUNDS)
		throw new HermesError(
			'LOOKUP_FAILED',
			'The records kept changing, so nothing was done. Try again shortly.',
		);

	const action = { ...actionOf(call.tool, call.data), context: call.context, tool };
	const clearance = await judge(guard, action, call);
	const run = { kind: 'result', tool: call.tool, data: call.data, isRead } as const;
	if (!guard.credential) {
		const isNear = outcomesSoFar(guard)[nearKey] && NEAR_MATCH;
		const isHeld = clearance.approvalRule ?? isNear ?? !(isRead || clearance.isAllowed);
		// Retry Execution starts from the old yes, which may have been used.
		const hasYes = call.approvedIn && call.approvedIn === guard.n8n.getExecutionId();
		return isHeld && !hasYes
			? ask(guard, action, factsOf(call), { ...isNear, ...(clearance.approvalRule && clearance) })
			: run;
	}
	const outcome = await reserve(guard, call, action, factsOf(call), clearance);
	const reservationId =
		outcome.status === 'valid' && textOf(fieldsOf(outcome.result).reservation_id);
	return reservationId
		? { ...run, reservationId }
		: await afterReserving(guard, call, action, outcome);
}

function remember(guard: Guard, { keys }: Call, outcome: Outcome): Step {
	if (guard.onRepeat !== 'run' && outcome.status !== 'failed')
		for (const key of keys)
			outcomesSoFar(guard)[key] = { executed_at: new Date().toISOString(), ...outcome };
	return tell(outcome);
}

/** Goes on once what was awaited has come. */
export async function resume(guard: Guard, call: Call, awaited: Awaited, ran: Ran): Promise<Step> {
	switch (awaited.kind) {
		case 'approval':
			return await afterApproval(guard, call, awaited.approval_id);
		case 'answer': {
			const refusal = refusalIn(ran);
			if (refusal) return remember(guard, call, refusalOutcome(refusal));
			return await advance(guard, Object.assign(call, { approvedIn: awaited.askedIn, found: [] }));
		}
		case 'lookup': {
			const { name, tool, data } = awaited;
			// Without the answer, which may be about someone else's record.
			if ('failure' in ran && ran.code !== '404')
				throw new HermesError(
					'LOOKUP_FAILED',
					`The lookup "${name}" failed${ran.code && ` (${ran.code})`}, so nothing was done. Try again shortly.`,
				);
			const fact = 'output' in ran && JSON.stringify(ran.output) !== '[]' ? ran.output : undefined;
			call.found.push({ name, read: { route: routeOfTool(tool), data }, fact });
			return await advance(guard, call);
		}
		case 'result': {
			const outcome = outcomeOf(
				ran,
				nodeNamed(guard.n8n, awaited.tool.nodeName) as INode,
				awaited.isRead,
			);
			if (awaited.reservationId) await report(guard, awaited.reservationId, outcome);
			return awaited.isRead ? tell(outcome) : remember(guard, call, outcome);
		}
	}
}
