import type { IExecuteSingleFunctions, IHttpRequestOptions } from 'n8n-workflow';
import { readContext } from '../../core/context';
import { HermesError } from '../../core/error';
import type { JsonObject } from '../../core/json';
import { refusalOutcome } from '../../core/result';
import { checkNotFromModel, invalidContext } from '../notFromModel';
import { readAssignments } from '../options';
import { planOf } from '../plan';
import type { Run } from '../run';

export function contextOf(
	context: IExecuteSingleFunctions,
	run: Run,
): JsonObject | undefined | HermesError {
	const refusal = checkNotFromModel(context, run, run.node.parameters.context, 'Context');
	if (refusal) return refusal;
	const given = readAssignments(context, 'context');
	return typeof given === 'string' ? invalidContext(`In Context, ${given}.`) : readContext(given);
}

/** preSend: reads what the workflow knows. It is kept apart from the actions, and added as they are sent. */
export async function addContext(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	if (plan.steps.length === 0) return request;
	const context = contextOf(this, plan.run);
	if (context instanceof HermesError)
		plan.steps = plan.steps.map(({ draft }) => ({ draft, outcome: refusalOutcome(context) }));
	else plan.context = context;
	return request;
}
