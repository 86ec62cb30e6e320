import type {
	IExecutePaginationFunctions,
	IHttpRequestOptions,
	INodeExecutionData,
} from 'n8n-workflow';
import { planOf, type Plan } from '../plan';
import type { Finished } from '../results';
import { joinPass } from '../run';
import { keepForResume, resumedResults } from '../waiting/sleep';
import { finish } from './finish';
import { stopsNode, toItem } from './output';
import type { Routing } from './send';

async function runSteps(
	context: IExecutePaginationFunctions,
	routing: Routing,
	plan: Plan,
): Promise<Finished[]> {
	const pass = joinPass(plan.run, context.getItemIndex(), plan.options.concurrency);
	const steps = plan.steps.map(
		async (_, index) =>
			await pass.queue(async () => {
				if (pass.isHalted) return [];
				const finished = await finish(context, routing, plan, index);
				pass.isHalted ||= finished.some(({ result }) => stopsNode(plan.run.node, result));
				return finished;
			}),
	);
	const input = plan.options.includeInput ? context.getInputData().json : undefined;
	const results = (await Promise.all(steps)).flat().map((finished) => ({ ...finished, input }));
	if (plan.resumeUrl && !pass.isHalted) await keepForResume(context, plan.run.redact(results));
	return results;
}

/** Pagination hook: turns each planned step into its items, in order. */
export async function dispatch(
	this: IExecutePaginationFunctions,
	routing: Routing,
): Promise<INodeExecutionData[]> {
	const plan = planOf(routing.options as IHttpRequestOptions);
	const results = resumedResults(this) ?? (await runSteps(this, routing, plan));
	return results.map(({ result, rawResponse, input }) => {
		const extras = {
			...(plan.asking?.on_approval === 'report' && { approved: result.status === 'completed' }),
			...(plan.options.includeRawResponse && { raw_response: rawResponse ?? null }),
			...(input && { input }),
		};
		return toItem(this, plan.run.node, plan.run.redact({ ...result, ...extras }));
	});
}
