import type {
	IExecutePaginationFunctions,
	IExecuteSingleFunctions,
	IHttpRequestOptions,
	INodeExecutionData,
} from 'n8n-workflow';
import { sleeperOf } from '../n8nInternals';
import { planOf, type Plan } from '../plan';
import type { Finished } from '../results';
import { joinPass, type Run } from '../run';
import { keepForResume, resumedResults } from '../waiting/sleep';
import { inTurn } from './finish';
import { stopError, stopsNode, toItem } from './output';
import type { Routing } from './send';
import { together } from './together';

async function runSteps(
	context: IExecutePaginationFunctions,
	routing: Routing,
	plan: Plan,
): Promise<Finished[]> {
	const pass = joinPass(plan.run, context.getItemIndex(), plan.options.concurrency);
	const slots = plan.steps.map((_, index) => ({ context, routing, plan, index }));
	const steps = plan.review
		? together(context, pass, slots)
		: slots.map(async (slot) => await inTurn(pass, slot));
	pass.steps.push(...steps);
	const input = plan.options.includeInput ? context.getInputData().json : undefined;
	const results = (await Promise.all(steps)).flat().map((finished) => ({ ...finished, input }));
	if (plan.resumeUrl && !pass.isHalted)
		await keepForResume(context, plan.run.redact(results), plan.run);
	return results;
}

/** Every result of this run of the node, once what is under way has ended. */
async function allResults(context: IExecuteSingleFunctions, { pass }: Run): Promise<Finished[]> {
	const kept = sleeperOf(context).hermes;
	return (kept?.isSettled ? kept.results : await Promise.all(pass?.steps ?? []))
		.flat()
		.filter(Boolean);
}

function extrasOf(
	{ asking, options, isToolCall, run }: Plan,
	{ result, rawResponse, input, warnings }: Finished,
): object {
	return {
		...(asking?.on_approval === 'report' && { approved: result.status === 'completed' }),
		// The one field of a declined review that n8n passes on to the agent.
		...(isToolCall && !run.isVersion1 && result.error && { chatInput: result.error.message }),
		...(warnings?.length && { warnings }),
		...(options.includeRawResponse && { raw_response: rawResponse ?? null }),
		...(input && { input }),
	};
}

/** Pagination hook: turns each planned step into its items, in order. */
export async function dispatch(
	this: IExecutePaginationFunctions,
	routing: Routing,
): Promise<INodeExecutionData[]> {
	const plan = planOf(routing.options as IHttpRequestOptions);
	const results = resumedResults(this) ?? (await runSteps(this, routing, plan));
	const failed = results.find(({ result }) => stopsNode(plan, result));
	if (failed) throw stopError(this, plan, failed, await allResults(this, plan.run));
	return results.map((finished) =>
		toItem(this, plan, plan.run.redact({ ...finished.result, ...extrasOf(plan, finished) })),
	);
}
