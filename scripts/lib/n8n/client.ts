import { setTimeout as sleep } from 'node:timers/promises';
import type { IConnections, INode, IWorkflowSettings } from 'n8n-workflow';
import { Execution, type StoredExecution } from './execution';

export interface Owner {
	email: string;
	password: string;
}

export interface Saved {
	id: string;
	name: string;
}

export interface Workflow {
	name: string;
	nodes: INode[];
	connections: IConnections;
	settings?: IWorkflowSettings;
}

export type SavedWorkflow = Workflow & Saved & { versionId: string; isArchived: boolean };

/** The REST API that n8n's editor uses. Unlike the public API, it needs no key made by hand. */
export class N8nClient {
	constructor(
		readonly url: string,
		public cookie = '',
	) {}

	async request<Data>(method: string, path: string, body?: object): Promise<Data> {
		const response = await fetch(`${this.url}/rest${path}`, {
			method,
			headers: { cookie: this.cookie, 'content-type': 'application/json' },
			body: JSON.stringify(body),
		});
		const text = await response.text();
		if (!response.ok)
			throw new Error(`n8n answered ${method} ${path} with ${response.status}: ${text}`);
		const session = response.headers.getSetCookie().find((line) => line.startsWith('n8n-auth='));
		if (session) this.cookie = session.split(';')[0];
		return (JSON.parse(text) as { data: Data }).data;
	}

	/** Creates the owner first if the instance has none. */
	async signIn({ email, password }: Owner): Promise<void> {
		type Settings = { userManagement: { showSetupOnFirstLoad: boolean } };
		const { userManagement } = await this.request<Settings>('GET', '/settings');
		if (userManagement.showSetupOnFirstLoad) {
			const owner = { email, password, firstName: 'Local', lastName: 'Owner' };
			await this.request('POST', '/owner/setup', owner);
		} else {
			await this.request('POST', '/login', { emailOrLdapLoginId: email, password });
		}
	}

	async createCredential(name: string, type: string, data: object): Promise<Saved> {
		const { id } = await this.request<Saved>('POST', '/credentials', { name, type, data });
		return { id, name };
	}

	createWorkflow(workflow: Workflow): Promise<SavedWorkflow> {
		return this.request('POST', '/workflows', { ...workflow, active: false });
	}

	async activate({ id, versionId }: SavedWorkflow): Promise<void> {
		await this.request('POST', `/workflows/${id}/activate`, { versionId });
		await this.published(id);
	}

	async deactivate({ id }: SavedWorkflow): Promise<void> {
		await this.request('POST', `/workflows/${id}/deactivate`, {});
		await this.published(id);
	}

	/** n8n 2 starts and stops triggers after it has answered. n8n 1 has no such delay or route. */
	private async published(id: string): Promise<void> {
		const path = `/workflows/${id}/publication-status`;
		const read = () => this.request<{ status: string }>('GET', path).catch(() => undefined);
		while ((await read())?.status === 'in_progress') await sleep(50);
	}

	/** What the editor's Execute Workflow button does. Gives the execution's id. */
	async runManually(workflow: SavedWorkflow, trigger: string, data?: object): Promise<string> {
		const body = { workflowData: workflow, triggerToStartFrom: { name: trigger, data } };
		const path = `/workflows/${workflow.id}/run`;
		return (await this.request<{ executionId: string }>('POST', path, body)).executionId;
	}

	/** What the editor's chat does with a message for the node Chat. Gives the execution's id. */
	chat(workflow: SavedWorkflow, chatInput: string): Promise<string> {
		const main = [[{ json: { sessionId: 'test', action: 'sendMessage', chatInput } }]];
		return this.runManually(workflow, 'Chat', {
			startTime: Date.now(),
			executionTime: 0,
			source: [],
			data: { main },
		});
	}

	async callWebhook(path: string, body: object): Promise<unknown> {
		const response = await fetch(`${this.url}/webhook/${path}`, {
			method: 'POST',
			headers: { 'content-type': 'application/json' },
			body: JSON.stringify(body),
		});
		if (response.ok) return response.json();
		throw new Error(`Webhook ${path} answered ${response.status}: ${await response.text()}`);
	}

	async execution(id: string): Promise<Execution> {
		return new Execution(await this.request<StoredExecution>('GET', `/executions/${id}`));
	}

	/** Resolves once the execution has ended or is waiting. */
	async settledExecution(id: string, timeoutMs = 60_000): Promise<Execution> {
		for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(100)) {
			const execution = await this.execution(id);
			// n8n 1 saves the status a moment before the data.
			const hasData = Object.keys(execution.runData).length > 0 || execution.error;
			if (hasData && !['new', 'running'].includes(execution.status)) return execution;
		}
		throw new Error(`Execution ${id} was still running after ${timeoutMs} ms.`);
	}
}
