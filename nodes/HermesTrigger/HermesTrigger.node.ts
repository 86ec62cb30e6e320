import {
	NodeConnectionTypes,
	type IHookFunctions,
	type INodeType,
	type INodeTypeDescription,
	type IWebhookFunctions,
	type IWebhookResponseData,
} from 'n8n-workflow';
import { ALL_EVENTS, EVENTS } from '../../core/events';
import { receive } from './hooks/receive';
import { isSubscribed, subscribe, unsubscribe } from './hooks/subscription';

const eventOptions = Object.entries(EVENTS).map(([value, description]) => ({
	name: value.replace(/[._]/g, ' ').replace(/\b\w/g, (letter) => letter.toUpperCase()),
	value,
	description,
}));

export class HermesTrigger implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'Hermes Trigger',
		name: 'hermesTrigger',
		icon: { light: 'file:../Hermes/hermes.svg', dark: 'file:../Hermes/hermes.dark.svg' },
		group: ['trigger'],
		version: 1,
		subtitle:
			'={{ $parameter["mode"] === "actions" ? "performs " + $parameter["routes"] : $parameter["events"].join(", ").replace("*", "all events") }}',
		description:
			'Starts the workflow on an event, such as a request for approval, or to perform an action',
		defaults: { name: 'Hermes Trigger' },
		inputs: [],
		outputs: [NodeConnectionTypes.Main],
		credentials: [{ name: 'hermesApi', required: true }],
		webhooks: [
			{
				name: 'default',
				httpMethod: 'POST',
				responseMode: '={{ $parameter["mode"] === "actions" ? "lastNode" : "onReceived" }}',
				// A list, which none of n8n's own answers can be mistaken for.
				responseData: 'allEntries',
				path: 'webhook',
			},
		],
		properties: [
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
		],
	};

	webhookMethods = {
		default: {
			async checkExists(this: IHookFunctions): Promise<boolean> {
				return await isSubscribed(this);
			},
			async create(this: IHookFunctions): Promise<boolean> {
				await subscribe(this);
				return true;
			},
			async delete(this: IHookFunctions): Promise<boolean> {
				return await unsubscribe(this);
			},
		},
	};

	async webhook(this: IWebhookFunctions): Promise<IWebhookResponseData> {
		return receive(this);
	}
}
