import type { INodePropertyOptions } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { actionRouting } from '../routing';

export const createApprovalRequest: INodePropertyOptions = {
	name: 'Create Approval Request',
	value: 'createApprovalRequest',
	action: 'Create an approval request',
	description: 'Ask a person to review an action, and run nothing',
	routing: actionRouting(ENDPOINTS.approvals),
};
