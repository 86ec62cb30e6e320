import {
	NodeConnectionTypes,
	type INodeType,
	type INodeTypeDescription,
	type IWebhookFunctions,
	type IWebhookResponseData,
} from 'n8n-workflow';
import { hermesProperties, resumeWebhooks } from '../../descriptions';
import { resume } from '../../hooks/waiting/resume';

export class Hermes implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'Hermes',
		name: 'hermes',
		icon: { light: 'file:hermes.svg', dark: 'file:hermes.dark.svg' },
		group: ['output'],
		version: 1,
		subtitle: '={{ $parameter["operation"].replace(/([A-Z])/g, " $1").toLowerCase() }}',
		description: "Check an AI agent's action, get approval where needed, and run it",
		defaults: { name: 'Hermes' },
		usableAsTool: true,
		inputs: [NodeConnectionTypes.Main],
		outputs: [NodeConnectionTypes.Main],
		// Optional only because Validate Action with Local Only needs no server.
		credentials: [{ name: 'hermesApi', required: false }],
		requestDefaults: {
			baseURL: '={{ $credentials?.baseUrl }}',
			headers: { Accept: 'application/json' },
			ignoreHttpStatusErrors: true,
		},
		webhooks: resumeWebhooks,
		properties: hermesProperties,
	};

	async webhook(this: IWebhookFunctions): Promise<IWebhookResponseData> {
		return await resume(this);
	}
}
