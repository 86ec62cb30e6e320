import type { IExecuteSingleFunctions, IHttpRequestOptions } from 'n8n-workflow';
import { HermesError } from '../../core/error';
import { NOT_DONE } from '../../core/events';
import { textOf } from '../../core/json';
import { MAX_REASON } from '../../core/limits';
import { refusalOutcome } from '../../core/result';
import { parentsOf } from '../n8nInternals';
import { textParameter } from '../options';
import { startPlan } from '../plan';
import type { Run } from '../run';

/** The id of the action that this execution was started to perform. */
function actionIdOf(context: IExecuteSingleFunctions, { node }: Run): string {
	const parents = parentsOf(context, node.name);
	const data = context.getWorkflowDataProxy(0);
	const trigger = parents.find(
		({ type, name }) => type.endsWith('.hermesTrigger') && data.$(name).isExecuted,
	);
	return trigger ? textOf(data.$(trigger.name).first()?.json.id) : '';
}

/** preSend: Report Not Done sends nothing. Its item, as the workflow's output, is the report. */
export async function planNotDone(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = await startPlan(this, request);
	const reason = textParameter(this, 'reason').trim().slice(0, MAX_REASON).toWellFormed();
	const execution_id = actionIdOf(this, plan.run);
	plan.isReport = execution_id !== '';
	const error = plan.isReport
		? new HermesError(NOT_DONE, reason, { execution_id })
		: new HermesError(
				'NO_ACTION_FOUND',
				'Report Not Done must follow a Hermes Trigger that is set to Actions to Perform.',
			);
	plan.steps = [{ outcome: refusalOutcome(error) }];
	return request;
}
