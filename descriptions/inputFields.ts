import type { INodeProperties } from 'n8n-workflow';

/** The operations that read an action. */
export const ACTION_OPERATIONS = [
	'executeAction',
	'validateAction',
	'dryRunAction',
	'createApprovalRequest',
	'executeApprovedAction',
];

const show = { operation: ACTION_OPERATIONS };

export const inputFields: INodeProperties[] = [
	{
		displayName: 'Input Source',
		name: 'inputSource',
		type: 'options',
		options: [
			{
				name: 'Entire Item',
				value: 'entireItem',
				description: "Find the action in an agent's reply, a Hermes result or the item itself",
			},
			{ name: 'Specific Field', value: 'specificField', description: 'Look in one field only' },
			{
				name: 'Manual JSON',
				value: 'manualJson',
				description: 'Write the action here, or let the model fill it in when this is a tool',
			},
		],
		default: 'entireItem',
		displayOptions: { show },
	},
	{
		displayName: 'Input Field Name',
		name: 'inputFieldName',
		type: 'string',
		required: true,
		default: 'output',
		placeholder: 'e.g. reply.action',
		description: 'The field that holds the action. Use dots for nested fields.',
		requiresDataPath: 'single',
		displayOptions: { show: { ...show, inputSource: ['specificField'] } },
	},
	{
		displayName: 'Manual JSON',
		name: 'manualJson',
		type: 'json',
		default: '{}',
		hint: 'e.g. {"action": "create_task", "target_service": "tasks", "operation": "create", "data": {"title": "Call Sam"}}',
		description: 'One action, or a list of actions',
		displayOptions: { show: { ...show, inputSource: ['manualJson'] } },
	},
];
