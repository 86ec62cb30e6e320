import type { INodePropertyOptions } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { actionRouting } from '../routing';

export const executeApprovedAction: INodePropertyOptions = {
	name: 'Execute Approved Action',
	value: 'executeApprovedAction',
	action: 'Execute an approved action',
	description: 'Run an action that a person has approved, which the API verifies',
	routing: actionRouting(ENDPOINTS.executeApproved),
};
