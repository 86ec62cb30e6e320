import type { INodePropertyOptions } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { inputFields } from '../inputFields';
import { actionRouting } from '../routing';
import { shownFor } from '../shownFor';

export const sendAndWait: INodePropertyOptions = {
	name: 'Send and Wait for Decision',
	value: 'sendAndWait',
	action: 'Send for review and wait',
	description: "Wait for a person's decision on each action, and leave running it to later nodes",
	routing: actionRouting(ENDPOINTS.approvals),
};

/** Hidden in a Human Review channel, whose action is the agent's tool call. */
export const outsideHumanReview = { operation: ['sendAndWait'], '@tool': [false] };

export const sendAndWaitFields = shownFor(
	outsideHumanReview,
	inputFields.filter(({ displayOptions }) => displayOptions?.show?.['@tool']?.[0] !== true),
);
