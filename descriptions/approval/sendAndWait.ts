import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { planReview } from '../../hooks/preSend/planAsking';
import { fallbackFields } from '../fallbackFields';
import { inputFields } from '../inputFields';
import { actionRouting } from '../routing';

export const sendAndWait: INodePropertyOptions = {
	name: 'Send and Wait for Decision',
	value: 'sendAndWait',
	action: 'Send for review and wait',
	description: "Wait for a person's decision on each action, and leave running it to later nodes",
	routing: actionRouting(ENDPOINTS.approvals, planReview),
};

// Hidden in a Human Review channel, whose action is the agent's tool call.
export const sendAndWaitFields: INodeProperties[] = [...inputFields, ...fallbackFields]
	.filter(({ name }) => !['requiresApproval', 'approvalStatus', 'dryRun'].includes(name))
	.map((field) => ({
		...field,
		displayOptions: {
			show: { ...field.displayOptions?.show, operation: ['sendAndWait'], '@tool': [false] },
		},
	}));
