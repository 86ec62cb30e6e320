import type { INodeProperties, IWebhookDescription } from 'n8n-workflow';
import { actionProperties } from './action';
import { advancedOptions } from './advancedOptions';
import { agentTaskProperties } from './agentTask';
import { approvalProperties } from './approval';
import { context } from './context';
import { executionProperties } from './execution';

const resource: INodeProperties = {
	displayName: 'Resource',
	name: 'resource',
	type: 'options',
	noDataExpression: true,
	options: [
		{ name: 'Action', value: 'action' },
		{ name: 'Agent Task', value: 'agentTask' },
		{ name: 'Approval', value: 'approval' },
		{ name: 'Execution', value: 'execution' },
	],
	default: 'action',
};

/** n8n opens this only while an execution sleeps, so there is nothing to register with the API. */
export const resumeWebhooks: IWebhookDescription[] = [
	{
		name: 'default',
		httpMethod: 'POST',
		responseMode: 'onReceived',
		path: '',
		restartWebhook: true,
		isFullPath: true,
	},
];

export const hermesProperties: INodeProperties[] = [
	resource,
	...actionProperties,
	...agentTaskProperties,
	...approvalProperties,
	...executionProperties,
	context,
	advancedOptions,
];
