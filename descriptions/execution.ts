import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import { EXECUTION_STATUSES } from '../core/api';
import { prepareNotDone } from '../hooks/preSend/notDone';
import { idField, listFields, readOperations } from './records';
import { routing } from './routing';

const executions = { resource: 'execution', noun: 'execution', path: '/v1/executions' };

const reportNotDone: INodePropertyOptions = {
	name: 'Report Not Done',
	value: 'reportNotDone',
	action: 'Report that an action was not done',
	description:
		'End a workflow that performs actions by saying that this one certainly did not happen',
	// The hook sends no request.
	routing: routing('GET', '/', [prepareNotDone]),
};

const operation: INodeProperties = {
	displayName: 'Operation',
	name: 'operation',
	type: 'options',
	noDataExpression: true,
	options: [...readOperations(executions), reportNotDone],
	default: 'getAll',
	displayOptions: { show: { resource: ['execution'] } },
};

export const executionProperties: INodeProperties[] = [
	operation,
	idField(executions),
	...listFields(executions.resource, EXECUTION_STATUSES),
	{
		displayName: 'Reason',
		name: 'reason',
		type: 'string',
		required: true,
		default: '',
		placeholder: 'e.g. The card was declined',
		hint: 'The agent is told this, and may try again. Use it only where you are sure that nothing happened.',
		displayOptions: { show: { operation: ['reportNotDone'] } },
	},
];
