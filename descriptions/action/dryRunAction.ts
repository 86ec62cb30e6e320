import type { INodePropertyOptions } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { actionRouting } from '../routing';

export const dryRunAction: INodePropertyOptions = {
	name: 'Dry Run Action',
	value: 'dryRunAction',
	action: 'Dry run an action',
	description: 'Show what an action would do and whether it would need approval',
	routing: actionRouting(ENDPOINTS.dryRun),
};
