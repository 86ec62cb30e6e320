import {
	NodeConnectionTypes,
	SEND_AND_WAIT_OPERATION,
	type IWebhookFunctions,
	type NodeTypeAndVersion,
} from 'n8n-workflow';

// n8n stays awake through a shorter wait.
const SLEEPS_FROM_SECONDS = 65;
// A sub-workflow that sleeps puts its caller to sleep, and its nodes cannot be seen from here.
const SLEEPING_TYPES = ['n8n-nodes-base.form', 'n8n-nodes-base.executeWorkflow'];

function maySleep({ type, parameters = {} }: NodeTypeAndVersion): boolean {
	const { resume, unit, amount, operation, onApprovalRequired, mode } = parameters;
	if (type.endsWith('.hermesGuard')) return mode !== 'watch';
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

/** An agent's tools are not its children, but Agent 3 sleeps with them. */
function toolsOf(n8n: IWebhookFunctions, { name }: NodeTypeAndVersion): NodeTypeAndVersion[] {
	return n8n.getParentNodes(name, {
		includeNodeParameters: true,
		connectionType: NodeConnectionTypes.AiTool,
	});
}

/** When a workflow goes to sleep, n8n answers as if it had ended, which would pass for a success. */
export function whyItMaySleep(n8n: IWebhookFunctions): string | undefined {
	const sleeper = n8n
		.getChildNodes(n8n.getNode().name, { includeNodeParameters: true })
		.flatMap((node) => (node.disabled ? [] : [node, ...toolsOf(n8n, node)]))
		.find((node) => !node.disabled && maySleep(node));
	if (!sleeper) return undefined;
	const remedy = sleeper.parameters?.onApprovalRequired
		? " Change that node's On Approval Required."
		: '';
	return `The workflow was not started: its node "${sleeper.name}" can put it to sleep, and a workflow that performs actions must run to its end.${remedy}`;
}
