import type { JsonObject } from '../../core/json';
import { MAX_TITLE } from '../../core/limits';
import type { Asking } from '../job';
import { wouldLoseResult } from '../n8nInternals';
import { onRepeatIn } from '../onRepeat';
import type { Item } from '../run';
import { canSleep, resumeUrlOf } from '../waiting/sleep';

/** On Approval Required and the Approval Options, for the operations that have them. */
export function readAsking(item: Item): Asking {
	const { n8n, run } = item;
	const isExecute = run.node.parameters.operation === 'executeAction';
	const chosen = isExecute && n8n.getNodeParameter('onApprovalRequired', '');
	const asks = chosen === 'request' || chosen === 'requestAndWait';
	const mode = run.isReview ? 'review' : asks ? chosen : 'returnStatus';
	const waits =
		mode === 'review' ? !wouldLoseResult(n8n) : mode === 'requestAndWait' && canSleep(item);
	const options = n8n.getNodeParameter('approvalOptions', {}) as JsonObject;
	const { title, review } = options;
	const isGrouped = mode !== 'returnStatus' && (review === 'batch' || review === 'plan');
	// These always put the action to a person, who is told if it is a repeat.
	const alwaysAsks = run.isReview
		? !run.isHumanReview
		: run.node.parameters.operation === 'createApprovalRequest';
	return {
		mode,
		grouping: isGrouped ? review : 'each',
		title: [...String(title ?? '').trim()].slice(0, MAX_TITLE).join('') || undefined,
		onRepeat: alwaysAsks ? undefined : onRepeatIn(options),
		resumeUrl: waits ? resumeUrlOf(item) : undefined,
	};
}
