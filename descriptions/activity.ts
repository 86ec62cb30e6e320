import type { INodeProperties } from 'n8n-workflow';
import { ACTIVITY_ENDPOINT, ACTIVITY_STATUSES } from '../core/api';
import { prepareList } from '../hooks/preSend/request';
import { listFields } from './records';
import { routing } from './routing';

const show = { resource: ['activity'] };

export const activityProperties: INodeProperties[] = [
	{
		displayName: 'Operation',
		name: 'operation',
		type: 'options',
		noDataExpression: true,
		options: [
			{
				name: 'Get Many',
				value: 'getAll',
				action: 'Get many past actions',
				description: 'List what agents did and what became of it, newest first',
				routing: routing('GET', ACTIVITY_ENDPOINT, [prepareList]),
			},
		],
		default: 'getAll',
		displayOptions: { show },
	},
	...listFields('activity', ACTIVITY_STATUSES),
	{
		displayName: 'Filters',
		name: 'filters',
		type: 'collection',
		placeholder: 'Add Filter',
		default: {},
		displayOptions: { show },
		options: [
			{
				displayName: 'From',
				name: 'from',
				type: 'dateTime',
				default: '',
				description: 'Only actions since this time',
			},
			{
				displayName: 'Route',
				name: 'route',
				type: 'string',
				default: '',
				placeholder: 'e.g. billing.refund',
			},
			{
				displayName: 'Search',
				name: 'q',
				type: 'string',
				default: '',
				placeholder: 'e.g. 7781',
				description:
					'Starts of words or parts of IDs, from the data or the context. Quotes find an exact match.',
			},
			{
				displayName: 'To',
				name: 'to',
				type: 'dateTime',
				default: '',
				description: 'Only actions before this time',
			},
		],
	},
];
