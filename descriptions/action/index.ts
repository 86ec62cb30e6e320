import type { INodeProperties } from 'n8n-workflow';
import { createApprovalRequest } from './createApprovalRequest';
import { dryRunAction } from './dryRunAction';
import { executeAction, onApprovalRequired } from './executeAction';
import { executeApprovedAction } from './executeApprovedAction';
import { getCapabilities } from './getCapabilities';
import { rawRequest, rawRequestFields } from './rawRequest';
import { validateAction } from './validateAction';
import { fallbackFields } from '../fallbackFields';
import { inputFields } from '../inputFields';

const operation: INodeProperties = {
	displayName: 'Operation',
	name: 'operation',
	type: 'options',
	noDataExpression: true,
	options: [
		executeAction,
		validateAction,
		dryRunAction,
		getCapabilities,
		createApprovalRequest,
		executeApprovedAction,
		rawRequest,
	],
	default: 'executeAction',
	description: 'What this node does with the action. What the action does is its Target Operation.',
	displayOptions: { show: { resource: ['action'] } },
};

export const actionProperties: INodeProperties[] = [
	operation,
	onApprovalRequired,
	...inputFields,
	...fallbackFields,
	...rawRequestFields,
];
