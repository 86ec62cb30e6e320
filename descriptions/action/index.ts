import type { INodeProperties } from 'n8n-workflow';
import { fallbackFields } from '../fallbackFields';
import { ACTION_OPERATIONS, inputFields } from '../inputFields';
import { inVersion1, shownFor, sinceVersion2 } from '../versions';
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
	...inVersion1(onApprovalRequired),
	...shownFor({ operation: ACTION_OPERATIONS }, [...inputFields, ...inVersion1(...fallbackFields)]),
	...sinceVersion2({ ...onApprovalRequired, default: 'requestAndWait' }),
	...rawRequestFields,
];
