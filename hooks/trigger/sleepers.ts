import {
	SEND_AND_WAIT_OPERATION,
	type IWebhookFunctions,
	type NodeTypeAndVersion,
} from 'n8n-workflow';

// n8n stays awake through a shorter wait.
const SLEEPS_FROM_SECONDS = 65;
// A sub-workflow that sleeps puts its caller to sleep, and its nodes cannot be seen from here.
const SLEEPING_TYPES = ['n8n-nodes-base.form', 'n8n-nodes-base.executeWorkflow'];

function canSleep({ type, parameters = {} }: NodeTypeAndVersion): boolean {
	const { resume, unit, amount, operation, onApprovalRequired } = parameters;
	if (type === 'n8n-nodes-base.wait')
		return !(
			resume === 'timeInterval' &&
			unit === 'seconds' &&
			Number(amount) < SLEEPS_FROM_SECONDS
		);
	return (
		SLEEPING_TYPES.includes(type) ||
		operation === SEND_AND_WAIT_OPERATION ||
		onApprovalRequired === 'requestAndWait'
	);
}

/** When a workflow goes to sleep, n8n answers as if it had ended, which would pass for a success. */
export function findSleeper(context: IWebhookFunctions): string | undefined {
	return context
		.getChildNodes(context.getNode().name, { includeNodeParameters: true })
		.find((node) => !node.disabled && canSleep(node))?.name;
}
