// One call's way through the guard: check, look up, decide, ask, reserve, run, report, tell.
// Each function throws a HermesError for a call that is refused.
import type { INode } from 'n8n-workflow';
import { toolAction, type HermesAction } from '../../core/action';
import { approvalRequired } from '../../core/approval';
import { HermesError } from '../../core/error';
import { canonicalJson, fieldsOf, sha256, textOf } from '../../core/json';
import { likenessOfData } from '../../core/repeats';
import { refusalOutcome, type Outcome } from '../../core/result';
import { ask, refusalIn } from './ask';
import { stepAfterFault, type Awaited, type Call, type Step } from './call';
import { checked, factsOf, judge, nextLookup, noteLookup } from './checks';
import { checkAddressParts, describeTool } from './describe';
import { canSleep, fetchApproval, report, reserve } from './gateway';
import { memoryOf, type AgentTool } from './n8nInternals';
import { callDirectly, outcomeOf, type Ran } from './ran';
import type { Guard } from './settings';
import { nodeNamed, type Attached } from './tools';

const MOST_ROUNDS = 50;
const FILED =
	'A person has been asked, and this agent cannot wait for that, so nothing is done yet. Once they have approved, the same call will run.';
const NEAR_MATCH = {
	approvalRule: 'repeat: on_repeat',
	message: 'It differs from an earlier call only in a remark.',
};

const tell = (outcome: Outcome): Step => ({ kind: 'tell', outcome });
const outcomesSoFar = ({ n8n }: Guard): Record<string, Outcome> =>
	(memoryOf(n8n).outcomes ??= {}) as Record<string, Outcome>;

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

	const action = { ...toolAction(call.tool.name, call.data), context: call.context, tool };
	const clearance = await judge(guard, action, call);
	const run = { kind: 'result', tool: call.tool, data: call.data, isRead } as const;
	if (!guard.credential) {
		const isNear = outcomesSoFar(guard)[nearKey] && NEAR_MATCH;
		const isHeld = clearance.approvalRule ?? isNear ?? !(isRead || clearance.allowRule);
		// n8n's Retry Execution would start from an earlier execution's yes, which may have been used.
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
		case 'lookup':
			noteLookup(call, awaited, ran);
			return await advance(guard, call);
		case 'result': {
			const node = nodeNamed(guard.n8n, awaited.tool.nodeName) as INode;
			const outcome = outcomeOf(ran, node, awaited.isRead);
			if (awaited.reservationId) await report(guard, awaited.reservationId, outcome);
			return awaited.isRead ? tell(outcome) : remember(guard, call, outcome);
		}
	}
}

/** Calls the step's tool with no help from n8n's engine, and goes on. */
export async function runDirectly(
	guard: Guard,
	call: Call,
	step: Extract<Awaited, { tool: Attached }>,
	loaded: AgentTool[],
): Promise<Step> {
	try {
		return await resume(guard, call, step, await callDirectly(guard.n8n, loaded, step));
	} catch (error) {
		return stepAfterFault(error, step.kind === 'result');
	}
}
