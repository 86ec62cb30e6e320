import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import { titleCase } from '../core/text';
import { prepareById, prepareList } from '../hooks/preSend/request';
import { routing } from './routing';

/** A kind of record that the gateway lists under `path`. */
type Records = { resource: string; noun: string; path: string };

export function readOperations({ resource, noun, path }: Records): INodePropertyOptions[] {
	return [
		{
			name: 'Get',
			value: 'get',
			action: `Get an ${noun}`,
			description: `Get one ${noun} by its ID`,
			routing: routing('GET', `${path}/{id}`, [prepareById(`${resource}Id`)]),
		},
		{
			name: 'Get Many',
			value: 'getAll',
			action: `Get many ${noun}s`,
			description: `List ${noun}s, newest first`,
			routing: routing('GET', path, [prepareList]),
		},
	];
}

export function idField({ resource, noun }: Records, operation = ['get']): INodeProperties {
	return {
		displayName: `${titleCase(noun)} ID`,
		name: `${resource}Id`,
		type: 'string',
		required: true,
		default: '',
		displayOptions: { show: { resource: [resource], operation } },
	};
}

export function listFields(resource: string, statuses: readonly string[]): INodeProperties[] {
	const show = { resource: [resource], operation: ['getAll'] };
	return [
		{
			displayName: 'Status',
			name: 'status',
			type: 'options',
			options: ['', ...statuses].map((value) => ({ name: titleCase(value || 'any'), value })),
			default: '',
			displayOptions: { show },
		},
		{
			displayName: 'Return All',
			name: 'returnAll',
			type: 'boolean',
			default: false,
			description: 'Whether to return all results or only up to a given limit',
			displayOptions: { show },
		},
		{
			displayName: 'Limit',
			name: 'limit',
			type: 'number',
			typeOptions: { minValue: 1 },
			default: 50,
			description: 'Max number of results to return',
			displayOptions: { show: { ...show, returnAll: [false] } },
		},
	];
}
