import type { IExecutePaginationFunctions } from 'n8n-workflow';
import type { HermesAction } from '../../core/action';
import { ENDPOINTS } from '../../core/api';
import { tighten } from '../../core/envelope';
import { HermesError } from '../../core/error';
import { isObject, textOf } from '../../core/json';
import {
	buildResult,
	refusalOutcome,
	withProposal,
	type HermesResult,
	type Outcome,
} from '../../core/result';
import type { Plan, PlannedRequest, Step } from '../plan';
import type { Attempt, Finished } from '../results';
import type { Pass } from '../run';
import { askApproval } from './askApproval';
import { readApiRoutes } from './capabilities';
import { identify, type Identity } from './identity';
import { stopsNode } from './output';
import { readPages } from './readPages';
import { send, type Routing, type Sender } from './send';

/** Adds On Repeat, the title and the reason only as the body is sent, so that no later node inherits them. */
export function withChoices(plan: Plan, step: Step, request: PlannedRequest): PlannedRequest {
	if (!step.action || typeof request.body !== 'object') return request;
	const { onRepeat = 'run', run } = plan;
	const repeat = onRepeat !== 'run' && run.features?.on_repeat ? { on_repeat: onRepeat } : {};
	const isTold = request.path === ENDPOINTS.approvals && run.features?.review;
	const told = isTold ? { title: plan.title, reason: step.reason } : {};
	return { ...request, body: tighten({ ...request.body, ...told }, repeat) };
}

async function carryOut(plan: Plan, step: Step, sendAsItIs: Sender): Promise<Attempt[]> {
	const sendOne: Sender = async (planned) => await sendAsItIs(withChoices(plan, step, planned));
	const { request, action, mostRecords } = step;
	if (request && mostRecords) return await readPages(request, mostRecords, sendOne);
	if (action && request && plan.asking?.on_approval === 'report') {
		return [await askApproval(plan, step, step.approvalRule ?? 'requires_approval', sendOne)];
	}
	const attempt = request ? await sendOne(request) : { outcome: step.outcome as Outcome };
	const { status, error, result } = attempt.outcome;
	if (step.awaitsRecord && !error && isObject(result)) {
		return [{ ...attempt, awaits: `${request?.path}/${encodeURIComponent(textOf(result.id))}` }];
	}
	// The node's own policy or the API's may be the one that holds it.
	if (!action || !plan.asking || action.dry_run || status !== 'approval_required') return [attempt];
	if (plan.asksIfPossible && !plan.run.features?.on_approval) return [attempt];
	return [await askApproval(plan, step, textOf(error?.details.rule), sendOne)];
}

function completed(outcome: Outcome, step: Step, { suppliedKey }: Identity): Outcome {
	if (step.request?.endpoint === ENDPOINTS.dryRun) {
		return {
			...outcome,
			status: outcome.status === 'completed' ? 'dry_run' : outcome.status,
			approval_required: outcome.approval_required || step.approvalRule !== undefined,
		};
	}
	if (step.complete && !outcome.error && isObject(outcome.result)) {
		const result = step.complete(outcome.result);
		return result instanceof HermesError ? refusalOutcome(result) : { ...outcome, result };
	}
	if (!step.action) return outcome;
	const proposal: HermesAction = { ...step.action, idempotency_key: suppliedKey };
	if (!suppliedKey) delete proposal.idempotency_key;
	return withProposal(outcome, proposal);
}

/** One step of one item, with all that is needed to send it. */
export type Slot = {
	context: IExecutePaginationFunctions;
	routing: Routing;
	plan: Plan;
	index: number;
};

export function senderFor({ context, routing, plan, index }: Slot): Sender {
	return async (request) =>
		await send(context, routing, request, identify(context, plan, plan.steps[index], index));
}

/** The step as it stands once the API's routes are known. */
export async function judged(slot: Slot): Promise<Step> {
	const { plan, index } = slot;
	const step = plan.steps[index];
	if (!step.reconsider) return step;
	const apiRoutes = await readApiRoutes(plan.run, senderFor(slot));
	const final =
		apiRoutes instanceof HermesError
			? { action: step.action, outcome: refusalOutcome(apiRoutes) }
			: step.reconsider(apiRoutes);
	return (plan.steps[index] = final);
}

export function placeOf({ context, plan: { isList, steps }, index }: Slot): string {
	return `item ${context.getItemIndex()}${isList ? `, entry ${index + 1} of ${steps.length}` : ''}`;
}

/** A batch that was refused in part has had an effect too. */
function mayHaveRun({ status, error }: HermesResult): boolean {
	return status === 'completed' || status === 'unknown' || !!error?.details.succeeded;
}

/** Takes one planned step to its results: one, or one for each record of a list. */
export async function finish(slot: Slot): Promise<Finished[]> {
	const { context, routing, plan, index } = slot;
	const step = await judged(slot);
	const identity = identify(context, plan, step, index);
	const { method = 'POST', endpoint } = step.request ?? {};
	const changesThings = method !== 'GET' && endpoint !== ENDPOINTS.dryRun && !step.isRead;
	const earlier = changesThings && plan.run.finished.get(identity.generatedKey);
	if (earlier) return earlier;

	const attempts = await carryOut(
		plan,
		step,
		async (request) => await send(context, routing, request, identity),
	);
	const results = attempts.map(({ outcome, reply, awaits }) => ({
		result: buildResult(identity.subject, completed(outcome, step, identity), new Date()),
		rawResponse: reply?.body,
		place: placeOf(slot),
		warnings: plan.warnings,
		awaits,
	}));
	if (changesThings && mayHaveRun(results[0].result)) {
		plan.run.finished.set(identity.generatedKey, results);
	}
	return results;
}

/** Gives nothing if an earlier step has stopped the node. */
export async function inTurn(pass: Pass, slot: Slot): Promise<Finished[]> {
	return await pass.queue(async () => {
		if (pass.isHalted) return [];
		const finished = await finish(slot);
		pass.isHalted ||= finished.some(({ result }) => stopsNode(slot.plan, result));
		return finished;
	});
}
