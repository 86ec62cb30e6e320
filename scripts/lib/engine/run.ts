import './host';
import { ExecutionLifecycleHooks, WorkflowExecute } from 'n8n-core';
import {
	createRunExecutionData,
	Workflow,
	type IAuthenticate,
	type IConnections,
	type ICredentialDataDecryptedObject,
	type IDataObject,
	type IHttpRequestOptions,
	type INode,
	type INodeType,
	type IRun,
	type IWorkflowBase,
	type IWorkflowExecuteAdditionalData,
} from 'n8n-workflow';
import { built } from './built';
import { nodeTypesWith } from './nodeTypes';

export type EngineRun = {
	/** They run in a chain, behind a node named `Input`, unless `connections` says otherwise. */
	nodes: Array<Partial<INode>>;
	items: IDataObject[];
	credential?: ICredentialDataDecryptedObject;
	connections?: IConnections;
	nodeTypes?: Record<string, INodeType>;
};

let lastExecutionId = 0;

function chain(nodes: INode[]): IConnections {
	const links = nodes.slice(1).map(({ name }, index) => {
		return [nodes[index].name, { main: [[{ node: name, type: 'main', index: 0 }]] }];
	});
	return Object.fromEntries(links) as IConnections;
}

/** Stands in for n8n's database: one credential, and nothing saved. */
function hostServices(credential: EngineRun['credential']): IWorkflowExecuteAdditionalData {
	const executionId = String(++lastExecutionId);
	const type = new built.HermesApi();
	const authenticate = type.authenticate as Extract<IAuthenticate, CallableFunction>;
	const credentialsHelper = {
		getDecrypted: async () => credential,
		getParentTypes: () => [],
		getCredentialsProperties: () => type.properties,
		isCredentialUsableByNode: () => true,
		preAuthentication: async () => undefined,
		authenticate: (data: ICredentialDataDecryptedObject, _: string, request: IHttpRequestOptions) =>
			authenticate(data, request),
	};
	return {
		executionId,
		credentialsHelper,
		currentNodeExecutionIndex: 0,
		hooks: new ExecutionLifecycleHooks('manual', executionId, {} as IWorkflowBase),
		webhookWaitingBaseUrl: 'http://127.0.0.1:1/webhook-waiting',
		formWaitingBaseUrl: 'http://127.0.0.1:1/form-waiting',
		logAiEvent: () => undefined,
	} as unknown as IWorkflowExecuteAdditionalData;
}

/** Runs a workflow in n8n's own engine, without its server or editor. */
export async function runInEngine(run: EngineRun): Promise<IRun & { id: string }> {
	const credentials = run.credential && { hermesApi: { id: '1', name: 'Hermes' } };
	const nodes = [{ name: 'Input', type: 'input' }, ...run.nodes].map((node, index): INode => {
		const defaults = { id: String(index), name: 'Hermes', type: 'n8n-nodes-hermes.hermes' };
		return { ...defaults, typeVersion: 2, position: [0, 0], parameters: {}, credentials, ...node };
	});
	const workflow = new Workflow({
		nodes,
		connections: run.connections ?? chain(nodes),
		active: false,
		nodeTypes: nodeTypesWith(run.nodeTypes),
		settings: { executionOrder: 'v1' },
	});
	const data = { main: [run.items.map((json) => ({ json }))] };
	const start = createRunExecutionData({
		executionData: { nodeExecutionStack: [{ node: workflow.nodes.Input, data, source: null }] },
	});
	const services = hostServices(run.credential);
	const engine = new WorkflowExecute(services, 'manual', start);
	return { ...(await engine.processRunExecutionData(workflow)), id: services.executionId ?? '' };
}

/** The JSON of the items that left a node by one branch, over all of the node's runs. */
export function outputOf({ data }: IRun, node = 'Hermes', branch = 0): IDataObject[] {
	const runs = data.resultData.runData[node] ?? [];
	return runs.flatMap((run) => run.data?.main?.[branch] ?? []).map(({ json }) => json);
}
