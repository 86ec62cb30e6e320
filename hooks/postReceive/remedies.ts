import { textOf } from '../../core/json';
import type { HermesResult } from '../../core/result';

const FIX_THE_ACTION = 'Fix the action, or hand this message back to the agent for another try.';
const PUT_RIGHT = 'Put right what the message names, then try again.';

const REMEDIES = new Map<string, [title: string, remedy: string]>(
	Object.entries({
		INVALID_JSON: ['the JSON cannot be read', FIX_THE_ACTION],
		NO_ACTION_FOUND: ['the input holds no action', "Check Input Source and the agent's prompt."],
		AMBIGUOUS_INPUT: ['the input can be read in more than one way', FIX_THE_ACTION],
		INPUT_TOO_LARGE: ['the input is too large', 'Split it into smaller items.'],
		MISSING_REQUIRED_FIELD: [
			'the action is incomplete',
			'Add the field, or set its fallback in the node.',
		],
		VALIDATION_ERROR: ['the action is not valid', FIX_THE_ACTION],
		INVALID_CONTEXT: ['Context cannot be used', "Change that row of the node's Context."],
		LOOKUP_FAILED: [
			'the gateway could not look up a record',
			'Check that the system which has the record is running, then try again.',
		],
		INVALID_SCHEMA: ['a schema is broken', 'Fix the schema that the message names.'],
		INVALID_POLICY: [
			'a rule or list cannot be used',
			'Correct it in this node. No action was sent.',
		],
		PLAN_STOPPED: ['the plan did not go on', 'Put that right, and run the steps that are left.'],
		ALREADY_WAITING: ['a step of the plan waits elsewhere', 'Have that request decided first.'],
		UNSUPPORTED_OPERATION: ['the route is not known', FIX_THE_ACTION],
		SERVICE_NOT_CONFIGURED: [
			'the route is not set up',
			'Pick another route, or ask whoever runs the gateway to set this one up.',
		],
		SERVICE_ERROR: ['the service did not do it', PUT_RIGHT],
		NOT_DONE: ['the workflow for this route did not do it', PUT_RIGHT],
		MARKED_NOT_DONE: ['a person found that it was not done', 'Run it again if it is still needed.'],
		CONTACT_EXISTS: ['the contact exists already', 'Use crm.update for this contact.'],
		CONTACT_NOT_FOUND: [
			'there is no such contact',
			'Check the email address or ID, or use crm.create.',
		],
		NOT_FOUND: [
			'the API has no such record or address',
			"Check the ID, and the credential's Base URL.",
		],
		ALREADY_DONE: [
			'the same action was done lately',
			'Set On Repeat to Run Again if it is meant twice.',
		],
		IDEMPOTENCY_KEY_REUSED: [
			'its key belongs to another action',
			'See whether that was this action in other words. If not, check the expression in Idempotency Key.',
		],
		GATEWAY_PAUSED: ['the gateway is paused', 'Try again once it has been resumed.'],
		RATE_LIMITED: ['the key has sent too many requests', 'Try again later, or lower Concurrency.'],
		FORBIDDEN: [
			'the key has the wrong role',
			"Change the credential's API Key to one with the role that the message names.",
		],
		UNSUPPORTED_SERVICE: [
			'the service is not known',
			'If the API offers it, add it to Extra Services.',
		],
		UNSUPPORTED_FEATURE: [
			'the API lacks a feature',
			'Use the Hermes gateway, or set On Approval Required to Return Status.',
		],
		CANNOT_WAIT: [
			'this sub-workflow cannot wait',
			'Move this node to the parent workflow, or upgrade to n8n 2.',
		],
		CALLBACK_NOT_ALLOWED: [
			'the API may not call this n8n',
			"Have an admin allow n8n's host on the gateway's People page, or add it to callbacks.allowed_hosts in its config.",
		],
		LIMIT_EXCEEDED: [
			'a limit is used up',
			"Try again later, or raise the limit in the gateway's policy.",
		],
		ENVIRONMENT_MISMATCH: [
			'the key is for another environment',
			"Change the credential's Environment or its API Key, or give that environment a service of its own.",
		],
		TASK_FAILED: [
			'the agent gave no valid answer',
			'Simplify the prompt or the schema, or allow more turns.',
		],
		TASK_CANCELLED: ['the task was cancelled', 'Run it again if the answer is still needed.'],
		BLOCKED_ACTION: ['the action is blocked', 'If it should run, take it off the block list.'],
		ACTION_NOT_ALLOWED: [
			'the action is not allowed',
			'If it should run, add its route to Allowed Actions.',
		],
		UNSAFE_ACTION: [
			'only safe actions are allowed',
			"To have it reviewed, change the credential's Approval Mode.",
		],
		INVALID_ENDPOINT: [
			'the address is refused',
			"Check the endpoint and the credential's Base URL.",
		],
		AUTHENTICATION_FAILED: [
			'the API gave no access',
			"Check the node's credential and its API Key.",
		],
		TIMEOUT: ['the API did not answer', 'Check that it is running, or raise Timeout.'],
		NETWORK_ERROR: [
			'the API cannot be reached',
			"Check that it is running, and the credential's Base URL.",
		],
	}),
);

/** The remedy where it depends on who made the fault, or on whose rule it was. */
function particularRemedy({ error }: HermesResult, isFromFields: boolean): string | undefined {
	const rule = textOf(error?.details.rule);
	if (error?.code === 'BLOCKED_ACTION' && error.details.http_status)
		return 'If it should run, ask whoever runs the gateway to change that rule.';
	if (error?.code === 'BLOCKED_ACTION' && rule.startsWith('rule '))
		return `If it should run, change ${rule.split(':')[0]} in this node's Rules.`;
	if (!isFromFields) return undefined;
	const isAboutAction = REMEDIES.get(error?.code ?? '')?.[1] === FIX_THE_ACTION;
	return isAboutAction || ['NO_ACTION_FOUND', 'MISSING_REQUIRED_FIELD'].includes(error?.code ?? '')
		? "Correct it in this node's fields."
		: undefined;
}

export function explain(
	result: HermesResult,
	isFromFields: boolean,
): { title: string; remedy: string } {
	if (result.error?.code === 'UNSUPPORTED_VERSION') {
		const remedy =
			result.status === 'unknown'
				? 'What it had asked for may have run, so look in the inbox before you repeat that.'
				: 'Nothing was sent.';
		return { title: 'version 1 of this node no longer runs, so replace it', remedy };
	}
	if (result.status === 'unknown') {
		return {
			title: 'the action may or may not have run',
			remedy: `Find out before you repeat it. Its idempotency key is ${result.idempotency_key}.`,
		};
	}
	const [title, remedy] = REMEDIES.get(result.error?.code ?? '') ?? [
		'the API did not report a success',
		`Look for correlation id ${result.correlation_id} in the API's log.`,
	];
	return { title, remedy: particularRemedy(result, isFromFields) ?? remedy };
}
