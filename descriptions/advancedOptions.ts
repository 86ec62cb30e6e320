import type { INodeProperties } from 'n8n-workflow';
import { ACTION_OPERATIONS } from './inputFields';

const withPolicy = {
	show: { '/operation': [...ACTION_OPERATIONS, 'rawRequest', 'getCapabilities', 'sendAndWait'] },
};

function nameList(
	displayName: string,
	name: string,
	example: string,
	effect: string,
): INodeProperties {
	return {
		displayName,
		name,
		type: 'string',
		typeOptions: { rows: 2 },
		default: '',
		placeholder: `e.g. ${example}`,
		description: `${effect}. List labels or routes, separated by commas or lines; * stands for any text.`,
		displayOptions: withPolicy,
	};
}

const WRITES = [
	'executeAction',
	'createApprovalRequest',
	'executeApprovedAction',
	'rawRequest',
	'run',
	'start',
];

export const advancedOptions: INodeProperties = {
	displayName: 'Advanced Options',
	name: 'advancedOptions',
	type: 'collection',
	placeholder: 'Add Option',
	default: {},
	displayOptions: { hide: { operation: ['reportNotDone'] } },
	options: [
		nameList(
			'Allowed Actions',
			'allowedActions',
			'tasks.*, gmail.create_draft',
			'Only these may run',
		),
		nameList('Blocked Actions', 'blockedActions', 'send_email, whatsapp.*', 'These never run'),
		{
			displayName: 'Concurrency',
			name: 'concurrency',
			type: 'number',
			typeOptions: { minValue: 1, maxValue: 64 },
			default: 1,
			description:
				'How many actions are sent at once. With 1 they go in order, and none follows one that stops the node.',
			displayOptions: { hide: { '/operation': ['getCapabilities'] } },
		},
		{
			displayName: 'Correlation ID',
			name: 'correlationId',
			type: 'string',
			default: '',
			description:
				"Ties requests together in logs. By default the action's own, else the execution ID.",
		},
		{
			displayName: 'Extra Services',
			name: 'extraServices',
			type: 'string',
			default: '',
			placeholder: 'e.g. billing, inventory',
			description: 'More service names to accept, separated by commas',
			displayOptions: withPolicy,
		},
		{
			displayName: 'Idempotency Key',
			name: 'idempotencyKey',
			type: 'string',
			default: '',
			placeholder: 'e.g. refund-1042',
			description:
				'The API runs one key once, so give each action its own. With a key, a failed request can be retried safely.',
			displayOptions: { show: { '/operation': WRITES } },
		},
		{
			displayName: 'Include Agent Prompt',
			name: 'includeAgentPrompt',
			type: 'boolean',
			default: false,
			description:
				"Whether to add agent_prompt, for the agent's system message, and action_schema, for the Structured Output Parser",
			displayOptions: { show: { '/operation': ['getCapabilities'] } },
		},
		{
			displayName: 'Include Input',
			name: 'includeInput',
			type: 'boolean',
			default: false,
			description: "Whether to add the item's own fields to the result, as input",
		},
		{
			displayName: 'Include Raw Response',
			name: 'includeRawResponse',
			type: 'boolean',
			default: false,
			description: "Whether to add the API's answer to the result, as raw_response",
		},
		{
			displayName: 'Local Only',
			name: 'localOnly',
			type: 'boolean',
			default: false,
			description:
				"Whether to check the action without any server or credential, to guard this workflow's own nodes",
			displayOptions: { show: { '/operation': ['validateAction'] } },
		},
		{
			displayName: 'Log Level',
			name: 'logLevel',
			type: 'options',
			options: [
				{ name: 'Error', value: 'error' },
				{ name: 'Warn', value: 'warn' },
				{ name: 'Info', value: 'info' },
				{ name: 'Debug', value: 'debug' },
			],
			default: 'warn',
			description: "How much goes to n8n's log. Keys, headers and bodies never do.",
		},
		{
			displayName: 'Retry Count',
			name: 'retryCount',
			type: 'number',
			typeOptions: { minValue: 0, maxValue: 5 },
			default: 2,
			description:
				'How often a failed request is repeated. A POST or PATCH is repeated only if it was given an idempotency key.',
		},
		{
			displayName: 'Schemas',
			name: 'schemas',
			type: 'json',
			default: '{}',
			hint: 'e.g. {"tasks.create": {"required": ["due"]}}',
			description:
				"JSON Schemas for the action's data, by route or label, on top of the built-in ones",
			displayOptions: withPolicy,
		},
		nameList('Sensitive Actions', 'sensitiveActions', 'crm.*', 'These also count as sensitive'),
		{
			displayName: 'Timeout (Seconds)',
			name: 'timeoutSeconds',
			type: 'number',
			typeOptions: { minValue: 1, maxValue: 600 },
			default: 30,
			description: "How long to wait for each answer, in place of the credential's timeout",
		},
		{
			displayName: 'Use Built-In Catalog',
			name: 'useBuiltInCatalog',
			type: 'boolean',
			default: true,
			description:
				'Whether to apply the built-in data schemas and their sensitive marks. Turn off for an API with other payloads.',
			displayOptions: withPolicy,
		},
	],
};
