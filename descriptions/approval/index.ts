import type { INodeProperties } from 'n8n-workflow';
import { APPROVAL_STATUSES, ENDPOINTS } from '../../core/api';
import { idField, listFields, readOperations } from '../records';
import { sendAndWait, sendAndWaitFields } from './sendAndWait';

const approvals = { resource: 'approval', noun: 'approval', path: ENDPOINTS.approvals };

export const approvalProperties: INodeProperties[] = [
	{
		displayName: 'Operation',
		name: 'operation',
		type: 'options',
		noDataExpression: true,
		options: [...readOperations(approvals), sendAndWait],
		default: 'sendAndWait',
		displayOptions: { show: { resource: ['approval'] } },
	},
	idField(approvals),
	...listFields(approvals.resource, APPROVAL_STATUSES),
	...sendAndWaitFields,
];
