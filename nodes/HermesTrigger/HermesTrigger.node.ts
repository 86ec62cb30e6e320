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
		subtitle: '={{ $parameter["events"].join(", ").replace("*", "all events") }}',
		description:
			'Starts the workflow when an approval is requested or decided, or an action has run',
		defaults: { name: 'Hermes Trigger' },
		inputs: [],
		outputs: [NodeConnectionTypes.Main],
		credentials: [{ name: 'hermesApi', required: true }],
		webhooks: [
			{ name: 'default', httpMethod: 'POST', responseMode: 'onReceived', path: 'webhook' },
		],
		properties: [
			{
				displayName: 'Events',
				name: 'events',
				type: 'multiOptions',
				required: true,
				default: ['approval.requested'],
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
