import {
	NodeConnectionTypes,
	type IExecuteFunctions,
	type IHookFunctions,
	type INodeExecutionData,
	type INodeType,
	type INodeTypeDescription,
	type IWebhookFunctions,
	type IWebhookResponseData,
} from 'n8n-workflow';
import { triggerProperties, triggerWebhooks } from '../../descriptions/trigger';
import { testHermesApi } from '../../hooks/panel/testCredential';
import { receive } from '../../hooks/trigger/receive';
import { startOnce } from '../../hooks/trigger/startOnce';
import { isSubscribed, subscribe, unsubscribe } from '../../hooks/trigger/subscription';
import { NODE_VERSION } from '../../hooks/version';

export class HermesTrigger implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'Hermes Trigger',
		name: 'hermesTrigger',
		icon: { light: 'file:../Hermes/hermes.svg', dark: 'file:../Hermes/hermes.dark.svg' },
		group: ['trigger'],
		version: NODE_VERSION,
		subtitle:
			'={{ $parameter["mode"] === "actions" ? "performs " + $parameter["routes"] : $parameter["events"].join(", ").replace("*", "all events") }}',
		// The nodes panel shows this for both nodes.
		description: "Check, approve and run an AI agent's actions, or start a workflow from them",
		defaults: { name: 'Hermes Trigger' },
		inputs: [],
		outputs: [NodeConnectionTypes.Main],
		credentials: [{ name: 'hermesApi', required: true, testedBy: 'testHermesApi' }],
		webhooks: triggerWebhooks,
		properties: triggerProperties,
	};

	methods = { credentialTest: { testHermesApi } };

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

	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
		return startOnce(this);
	}
}
