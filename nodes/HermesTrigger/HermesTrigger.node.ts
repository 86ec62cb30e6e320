import {
	NodeConnectionTypes,
	type IHookFunctions,
	type INodeType,
	type INodeTypeDescription,
	type IWebhookFunctions,
	type IWebhookResponseData,
} from 'n8n-workflow';
import { triggerProperties, triggerWebhooks } from '../../descriptions/trigger';
import { receive } from '../../hooks/trigger/receive';
import { isSubscribed, subscribe, unsubscribe } from '../../hooks/trigger/subscription';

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
		webhooks: triggerWebhooks,
		properties: triggerProperties,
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
