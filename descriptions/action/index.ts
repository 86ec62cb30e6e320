import type { INodeProperties } from 'n8n-workflow';
import { ACTION_OPERATIONS, inputFields } from '../inputFields';
import { shownFor } from '../shownFor';
import { createApprovalRequest } from './createApprovalRequest';
import { dryRunAction } from './dryRunAction';
import { executeAction, onApprovalRequired } from './executeAction';
import { executeApprovedAction } from './executeApprovedAction';
import { getCapabilities } from './getCapabilities';
import { rawRequest, rawRequestFields } from './rawRequest';
import { validateAction } from './validateAction';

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
	...shownFor({ operation: ACTION_OPERATIONS }, inputFields),
	onApprovalRequired,
	...rawRequestFields,
];
