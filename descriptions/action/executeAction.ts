import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { actionRouting } from '../routing';

export const executeAction: INodePropertyOptions = {
	name: 'Execute Action',
	value: 'executeAction',
	action: 'Execute an action',
	description: 'Check an action and run it, unless it needs approval',
	routing: actionRouting(ENDPOINTS.execute),
};

export const onApprovalRequired: INodeProperties = {
	displayName: 'On Approval Required',
	name: 'onApprovalRequired',
	type: 'options',
	noDataExpression: true,
	options: [
		{
			name: 'Return Status',
			value: 'returnStatus',
			description: 'Output approval_required, and ask nobody',
		},
		{
			name: 'Request Approval',
			value: 'request',
			description: 'Ask a person and carry on. The gateway runs the action once it is approved.',
		},
		{
			name: 'Request Approval and Wait',
			value: 'requestAndWait',
			description:
				'Ask a person, sleep until all is decided, and output every result. As a tool, it needs AI Agent version 3 to wait.',
		},
	],
	default: 'requestAndWait',
	displayOptions: { show: { operation: ['executeAction'] } },
};
