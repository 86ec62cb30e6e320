import type { INodeProperties, IWebhookDescription } from 'n8n-workflow';
import { ALL_EVENTS, EVENTS } from '../core/events';
import { titleCase } from '../core/text';
import { claimFields } from './claim';
import { shownFor } from './shownFor';

const eventOptions = Object.entries(EVENTS).map(([value, description]) => ({
	name: titleCase(value),
	value,
	description,
}));

export const triggerWebhooks: IWebhookDescription[] = [
	{
		name: 'default',
		httpMethod: 'POST',
		responseMode: '={{ $parameter["mode"] === "actions" ? "lastNode" : "onReceived" }}',
		// A list, which none of n8n's own answers can be mistaken for.
		responseData: 'allEntries',
		path: 'webhook',
	},
];

export const triggerProperties: INodeProperties[] = [
	{
		displayName: 'Trigger On',
		name: 'mode',
		type: 'options',
		noDataExpression: true,
		default: 'events',
		options: [
			{
				name: 'Events',
				value: 'events',
				description: 'Hear about approvals and finished actions',
			},
			{
				name: 'Actions to Perform',
				value: 'actions',
				description:
					"Carry out allowed and approved actions. The last node's output is the result.",
			},
		],
	},
	{
		displayName: 'Routes',
		name: 'routes',
		type: 'string',
		required: true,
		default: '',
		placeholder: 'e.g. gmail.send, crm.*',
		displayOptions: { show: { mode: ['actions'] } },
		description:
			'The routes that this workflow performs, with commas between them. * stands for any text, so check the route in the workflow if you use it.',
		hint: 'Needs a key with the worker role. Only a published workflow receives actions.',
	},
	{
		displayName: 'Events',
		name: 'events',
		type: 'multiOptions',
		required: true,
		default: ['approval.requested'],
		displayOptions: { show: { mode: ['events'] } },
		options: [
			{
				name: 'All Events',
				value: ALL_EVENTS,
				description: 'Also those that later versions of the gateway add',
			},
			...eventOptions,
		],
		hint: "An agent key hears about its own requests, an approver key about everyone's",
	},
	{
		displayName: 'Only These Routes',
		name: 'eventRoutes',
		type: 'string',
		default: '',
		placeholder: 'e.g. billing.refund, gmail.*',
		description: 'Leaves out the approvals and executions of other routes. Empty means all.',
		displayOptions: { show: { mode: ['events'] } },
	},
	...shownFor({ mode: ['actions'] }, claimFields),
];
