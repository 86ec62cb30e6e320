import {
	NodeConnectionTypes,
	type EngineRequest,
	type EngineResponse,
	type IExecuteFunctions,
	type INodeExecutionData,
	type INodeType,
	type INodeTypeDescription,
	type ISupplyDataFunctions,
	type IWebhookFunctions,
	type IWebhookResponseData,
	type SupplyData,
} from 'n8n-workflow';
import { resumeWebhooks, waitingNodeTooltip } from '../../descriptions';
import { guardCodex, guardProperties } from '../../descriptions/guard';
import { runGuard, wakeGuard } from '../../hooks/guard/execute';
import { supplyTools } from '../../hooks/guard/supply';
import { testHermesApi } from '../../hooks/panel/testCredential';

export class HermesGuard implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'Hermes Guard',
		name: 'hermesGuard',
		icon: { light: 'file:../Hermes/hermes.svg', dark: 'file:../Hermes/hermes.dark.svg' },
		group: ['transform'],
		version: 1,
		subtitle: '={{ $parameter.mode === "watch" ? "Only watching" : "" }}',
		description: 'Put rules and approvals between an agent and the tools that it already has',
		defaults: { name: 'Hermes Guard' },
		usableAsTool: undefined,
		codex: guardCodex,
		inputs: [
			{ type: NodeConnectionTypes.AiTool, displayName: 'Tools' },
			{ type: NodeConnectionTypes.AiTool, displayName: 'Ask' },
		],
		outputs: [NodeConnectionTypes.AiTool],
		credentials: [{ name: 'hermesApi', required: false, testedBy: 'testHermesApi' }],
		webhooks: resumeWebhooks,
		waitingNodeTooltip,
		properties: guardProperties,
	};

	methods = { credentialTest: { testHermesApi } };

	async supplyData(this: ISupplyDataFunctions): Promise<SupplyData> {
		return await supplyTools(this);
	}

	async execute(
		this: IExecuteFunctions,
		response?: EngineResponse,
	): Promise<INodeExecutionData[][] | EngineRequest> {
		return await runGuard(this, response);
	}

	async webhook(this: IWebhookFunctions): Promise<IWebhookResponseData> {
		return await wakeGuard(this);
	}
}
