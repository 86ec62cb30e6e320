import type { INodePropertyOptions } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { actionRouting } from '../routing';

export const executeAction: INodePropertyOptions = {
	name: 'Execute Action',
	value: 'executeAction',
	action: 'Execute an action',
	description: 'Check an action and run it, unless it needs approval',
	routing: actionRouting(ENDPOINTS.execute),
};
