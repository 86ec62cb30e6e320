import type { IHookFunctions, IWebhookFunctions } from 'n8n-workflow';

export type Memory = {
	subscription?: {
		id: string;
		secret: string;
		workflowId?: string;
		/** It is for actions to perform, not for events. */
		isClaim?: boolean;
		/** It is for a test run in the editor. */
		isTest?: boolean;
		/** The body that it was created with, as JSON. */
		request: string;
	};
	recentIds?: string[];
};

/** n8n saves this with the workflow. A test run gets its own, which lasts while it listens. */
export function memoryOf(n8n: IHookFunctions | IWebhookFunctions): Memory {
	return n8n.getWorkflowStaticData('node') as Memory;
}
