import type { INodeProperties } from 'n8n-workflow';
import { ACTION_OPERATIONS } from './inputFields';

export const context: INodeProperties = {
	displayName: 'Context',
	name: 'context',
	type: 'assignmentCollection',
	default: {},
	description:
		'What this workflow knows, such as who the customer is. Rules and approvers see it, and the agent cannot write it.',
	displayOptions: { show: { operation: [...ACTION_OPERATIONS, 'rawRequest', 'sendAndWait'] } },
};
