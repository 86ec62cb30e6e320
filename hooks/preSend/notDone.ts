import { HermesError } from '../../core/error';
import { NOT_DONE } from '../../core/events';
import { textOf } from '../../core/json';
import { MAX_REASON } from '../../core/limits';
import { refused } from '../job';
import { parentsOf } from '../n8nInternals';
import { textParameter } from '../options';
import type { Item } from '../run';
import { lastPreSend } from './hook';

/** The id of the action that this execution was started to perform. */
function actionIdOf({ n8n, run }: Item): string {
	const data = n8n.getWorkflowDataProxy(0);
	const trigger = parentsOf(n8n, run.node.name).find(
		({ type, name }) => type.endsWith('.hermesTrigger') && data.$(name).isExecuted,
	);
	return trigger ? textOf(data.$(trigger.name).first()?.json.id) : '';
}

/** preSend: Report Not Done sends nothing. Its item, as the workflow's output, is the report. */
export const prepareNotDone = lastPreSend((item) => {
	const reason = textParameter(item.n8n, 'reason').trim().slice(0, MAX_REASON).toWellFormed();
	const execution_id = actionIdOf(item);
	const error = execution_id
		? new HermesError(NOT_DONE, reason, { execution_id })
		: new HermesError(
				'NO_ACTION_FOUND',
				'Report Not Done must follow a Hermes Trigger that is set to Actions to Perform.',
			);
	return { decisions: [refused(error)], isFromFields: false };
});
