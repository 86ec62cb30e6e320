import type { INodeProperties } from 'n8n-workflow';
import { EXECUTION_STATUSES } from '../core/api';
import { readFields, readOperations } from './records';

const executions = {
	resource: 'execution',
	noun: 'execution',
	path: '/v1/executions',
	statuses: EXECUTION_STATUSES,
};

export const executionProperties: INodeProperties[] = [
	{
		displayName: 'Operation',
		name: 'operation',
		type: 'options',
		noDataExpression: true,
		options: readOperations(executions),
		default: 'getAll',
		displayOptions: { show: { resource: ['execution'] } },
	},
	...readFields(executions),
];
