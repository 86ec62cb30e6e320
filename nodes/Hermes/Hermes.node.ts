import {
	NodeConnectionTypes,
	type INodeType,
	type INodeTypeDescription,
	type IWebhookFunctions,
	type IWebhookResponseData,
} from 'n8n-workflow';
import {
	credentials,
	hermesProperties,
	resumeWebhooks,
	waitingNodeTooltip,
} from '../../descriptions';
import { getFieldNames, getRouteFields } from '../../hooks/panel/fields';
import { searchPatterns, searchRoutes } from '../../hooks/panel/routes';
import { NODE_VERSION } from '../../hooks/version';
import { resume } from '../../hooks/waiting/resume';

export class Hermes implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'Hermes',
		name: 'hermes',
		icon: { light: 'file:hermes.svg', dark: 'file:hermes.dark.svg' },
		group: ['output'],
		version: NODE_VERSION,
		subtitle: '={{ $parameter["operation"].replace(/([A-Z])/g, " $1").toLowerCase() }}',
		description: "Check an AI agent's action, get approval where needed, and run it",
		defaults: { name: 'Hermes' },
		usableAsTool: true,
		inputs: [NodeConnectionTypes.Main],
		outputs: [NodeConnectionTypes.Main],
		credentials,
		requestDefaults: {
			// The base URL is added by a hook: on n8n 2 an expression here is a third of an action's time.
			headers: { Accept: 'application/json' },
			ignoreHttpStatusErrors: true,
		},
		webhooks: resumeWebhooks,
		waitingNodeTooltip,
		properties: hermesProperties,
	};

	methods = {
		listSearch: { searchRoutes, searchPatterns },
		loadOptions: { getFieldNames },
		resourceMapping: { getRouteFields },
	};

	async webhook(this: IWebhookFunctions): Promise<IWebhookResponseData> {
		return await resume(this);
	}
}
