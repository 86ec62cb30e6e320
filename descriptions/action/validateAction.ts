import type { INodePropertyOptions } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { actionRouting } from '../routing';

export const validateAction: INodePropertyOptions = {
	name: 'Validate Action',
	value: 'validateAction',
	action: 'Validate an action',
	description: 'Say whether an action could run now, and run nothing',
	routing: actionRouting(ENDPOINTS.validate),
};
