import type { IHookFunctions, IWebhookFunctions } from 'n8n-workflow';

export function performsActions(context: IHookFunctions | IWebhookFunctions): boolean {
	return context.getNodeParameter('mode', 'events') === 'actions';
}
