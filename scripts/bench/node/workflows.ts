import type { INode, INodeCredentials, INodeParameters } from 'n8n-workflow';
import { ENDPOINTS } from '../../../core/api';
import type { Workflow } from '../../lib/n8n/client';
import { BARE_TYPE } from './bare';

export type Step = Omit<INode, 'id' | 'position'>;

const MAKE_ITEMS = `return Array.from({ length: $input.first().json.body.count }, (_, index) => {
	const data = { title: 'Call supplier ' + index };
	const action = { action: 'create_task', target_service: 'tasks', operation: 'create', data };
	return { json: { output: JSON.stringify(action) } };
});`;

const CHECK_ITEMS = `const run = $execution.id;
return $input.all().map(({ json }, item) => {
	let action = {};
	try { action = JSON.parse(json.output); } catch {}
	const names = [action.action, action.target_service, action.operation, action.data?.title];
	const isValid = names.every((name) => typeof name === 'string' && name !== '');
	const mayRun = isValid && !action.action.startsWith('delete_');
	const key = run + '-' + item;
	const body = JSON.stringify({ ...action, idempotency_key: key, correlation_id: run });
	return { json: { mayRun, key, run, body }, pairedItem: { item } };
});`;

function builtIn(name: string, type: string, typeVersion: number, parameters: object): Step {
	const typed = parameters as INodeParameters;
	return { name, type: `n8n-nodes-base.${type}`, typeVersion, parameters: typed };
}

export function hermesSteps(credentials: INodeCredentials): Step[] {
	// All ten are on the action's route, and none holds, so each is looked at.
	const rule = Array.from({ length: 10 }, (_, index) => ({
		route: { __rl: true, mode: 'name', value: 'tasks.create' },
		conditions: { condition: [{ field: 'title', operator: 'contains', value: `secret ${index}` }] },
		effect: 'block',
	}));
	const parameters = { rules: { rule }, advancedOptions: { concurrency: 16 } };
	const type = 'n8n-nodes-hermes.hermes';
	return [{ name: 'Hermes', type, typeVersion: 2, credentials, parameters }];
}

export function bareSteps(credentials: INodeCredentials): Step[] {
	return [{ name: 'Bare', type: BARE_TYPE, typeVersion: 1, credentials, parameters: {} }];
}

/** At its fastest: the code runs once for all items, and no batching holds requests back. */
export function chainSteps(credentials: INodeCredentials, baseUrl: string): Step[] {
	const operator = { type: 'boolean', operation: 'true', singleValue: true };
	const conditions = [{ id: '1', leftValue: '={{ $json.mayRun }}', rightValue: '', operator }];
	const options = { caseSensitive: true, typeValidation: 'strict', version: 2 };
	const headers = [
		{ name: 'Accept', value: 'application/json' },
		{ name: 'X-Hermes-Environment', value: 'production' },
		{ name: 'Idempotency-Key', value: '={{ $json.key }}' },
		{ name: 'X-Correlation-ID', value: '={{ $json.run }}' },
	];
	const request = builtIn('HTTP Request', 'httpRequest', 4.2, {
		method: 'POST',
		url: baseUrl + ENDPOINTS.execute,
		authentication: 'genericCredentialType',
		genericAuthType: 'httpBearerAuth',
		sendHeaders: true,
		headerParameters: { parameters: headers },
		sendBody: true,
		specifyBody: 'json',
		jsonBody: '={{ $json.body }}',
	});
	return [
		builtIn('Code', 'code', 2, { jsCode: CHECK_ITEMS }),
		builtIn('If', 'if', 2.2, { conditions: { combinator: 'and', conditions, options } }),
		{ ...request, credentials },
	];
}

/** It checks nothing, and posts each item's text as it is, with no key of its own. */
export function requestSteps(credentials: INodeCredentials, baseUrl: string): Step[] {
	const request = chainSteps(credentials, baseUrl)[2];
	return [
		{
			...request,
			parameters: { ...request.parameters, sendHeaders: false, jsonBody: '={{ $json.output }}' },
		},
	];
}

/** A webhook at `path` that takes `{ count }`, and answers with the execution's id when done. */
export function workflowOf(path: string, steps: Step[]): Workflow {
	const webhook = { httpMethod: 'POST', path, responseMode: 'lastNode' };
	const answer = { mode: 'raw', jsonOutput: '={{ { id: $execution.id } }}' };
	const nodes = [
		{ ...builtIn('Webhook', 'webhook', 2, webhook), webhookId: path },
		builtIn('Items', 'code', 2, { jsCode: MAKE_ITEMS }),
		...steps,
		{ ...builtIn('Answer', 'set', 3.4, answer), executeOnce: true },
	].map((step, index): INode => ({ ...step, id: String(index), position: [index * 220, 0] }));
	const links = nodes.slice(1).map(({ name }, index) => {
		return [nodes[index].name, { main: [[{ node: name, type: 'main', index: 0 }]] }];
	});
	const connections = Object.fromEntries(links) as Workflow['connections'];
	return { name: path, nodes, connections, settings: { executionOrder: 'v1' } };
}
