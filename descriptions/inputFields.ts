import type { INodeProperties } from 'n8n-workflow';
import { routeFields } from './route';
import { shownFor } from './shownFor';

/** The operations that read an action. */
export const ACTION_OPERATIONS = [
	'executeAction',
	'validateAction',
	'dryRunAction',
	'createApprovalRequest',
	'executeApprovedAction',
];

const entireItem = {
	name: 'Entire Item',
	value: 'entireItem',
	description: "Find the action in an agent's reply, a Hermes result or the item itself",
};
const specificField = {
	name: 'Specific Field',
	value: 'specificField',
	description: 'Look in one field only',
};
const manualJson = {
	name: 'Manual JSON',
	value: 'manualJson',
	description: 'Write the action here, or let the model fill it in when this is a tool',
};
const route = {
	name: 'Pick a Route',
	value: 'route',
	description: 'Choose what to do from a list, and fill in its fields',
};

const inputSource: INodeProperties = {
	displayName: 'Input Source',
	name: 'inputSource',
	type: 'options',
	noDataExpression: true,
	options: [entireItem, route, specificField, manualJson],
	default: 'entireItem',
};

export const inputFields: INodeProperties[] = [
	...shownFor({ '@tool': [false] }, [inputSource]),
	...shownFor({ '@tool': [true] }, [
		{ ...inputSource, options: [route, manualJson], default: 'route' },
	]),
	...shownFor({ inputSource: ['route'] }, routeFields),
	{
		displayName: 'Input Field Name',
		name: 'inputFieldName',
		type: 'string',
		required: true,
		default: 'output',
		placeholder: 'e.g. reply.action',
		description: 'The field that holds the action. Use dots for nested fields.',
		requiresDataPath: 'single',
		displayOptions: { show: { inputSource: ['specificField'] } },
	},
	{
		displayName: 'Manual JSON',
		name: 'manualJson',
		type: 'json',
		default: '{}',
		hint: 'e.g. {"action": "create_task", "target_service": "tasks", "operation": "create", "data": {"title": "Call Sam"}}',
		description: 'One action, or a list of actions',
		displayOptions: { show: { inputSource: ['manualJson'] } },
	},
];
