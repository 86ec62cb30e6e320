import type { INodeProperties, IWebhookDescription } from 'n8n-workflow';
import { withEditorsView } from '../hooks/n8nInternals';
import { actionProperties } from './action';
import { activityProperties } from './activity';
import { advancedOptions } from './advancedOptions';
import { agentTaskProperties } from './agentTask';
import { approvalProperties } from './approval';
import { outsideHumanReview } from './approval/sendAndWait';
import { approvalOptions } from './approvalOptions';
import { context } from './context';
import { executionProperties } from './execution';
import { fallbacks } from './fallbacks';
import { ACTION_OPERATIONS } from './inputFields';
import { rules } from './rules';
import { shownFor } from './shownFor';

const resource: INodeProperties = {
	displayName: 'Resource',
	name: 'resource',
	type: 'options',
	noDataExpression: true,
	options: [
		{ name: 'Activity', value: 'activity' },
		{ name: 'Agent', value: 'action' },
		{ name: 'Agent Task', value: 'agentTask' },
		{ name: 'Approval', value: 'approval' },
		{ name: 'Execution', value: 'execution' },
	],
	default: 'action',
};

/**
 * n8n opens these only while an execution sleeps, so there is nothing to register with the API.
 * A POST wakes it, and a GET leads to its request.
 */
export const resumeWebhooks: IWebhookDescription[] = (['POST', 'GET'] as const).map(
	(httpMethod) => ({
		name: 'default',
		httpMethod,
		responseMode: 'onReceived',
		path: '',
		restartWebhook: true,
		isFullPath: true,
	}),
);

export const waitingNodeTooltip =
	'=Waiting for a decision or an answer. <a href="{{ $execution.resumeUrl }}" target="_blank">Open the request in the inbox</a>';

const localOnly = { 'advancedOptions.localOnly': [true] };

export const credentials = withEditorsView(
	[{ name: 'hermesApi', required: false }],
	[
		{
			name: 'hermesApi',
			required: true,
			displayOptions: { hide: { ...localOnly, operation: ['reportNotDone'] } },
		},
		{ name: 'hermesApi', required: false, displayOptions: { show: localOnly } },
	],
);

export const hermesProperties: INodeProperties[] = [
	resource,
	...actionProperties,
	...activityProperties,
	...agentTaskProperties,
	...approvalProperties,
	...executionProperties,
	rules,
	context,
	approvalOptions,
	...shownFor({ operation: ACTION_OPERATIONS }, [fallbacks]),
	...shownFor(outsideHumanReview, [fallbacks]),
	advancedOptions,
];
