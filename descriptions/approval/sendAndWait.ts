import type { INodePropertyOptions } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { addApprovalOptions, planReview } from '../../hooks/preSend/planAsking';
import { fallbackFields } from '../fallbackFields';
import { inputFields } from '../inputFields';
import { actionRouting } from '../routing';
import { inVersion1, shownFor } from '../versions';

export const sendAndWait: INodePropertyOptions = {
	name: 'Send and Wait for Decision',
	value: 'sendAndWait',
	action: 'Send for review and wait',
	description: "Wait for a person's decision on each action, and leave running it to later nodes",
	routing: actionRouting(ENDPOINTS.approvals, planReview, addApprovalOptions),
};

const forReview = fallbackFields.filter(
	({ name }) => !['requiresApproval', 'approvalStatus', 'dryRun'].includes(name),
);

/** Hidden in a Human Review channel, whose action is the agent's tool call. */
export const outsideHumanReview = { operation: ['sendAndWait'], '@tool': [false] };

export const sendAndWaitFields = shownFor(outsideHumanReview, [
	...inputFields.filter(({ displayOptions }) => displayOptions?.show?.['@tool']?.[0] !== true),
	...inVersion1(...forReview),
]);
