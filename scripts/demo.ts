import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { IDataObject, INodeParameters } from 'n8n-workflow';
import { splitRoute } from '../core/catalog';
import type { HermesResult } from '../core/result';
import { outputOf, runInEngine } from './lib/engine/run';
import { GatewayProcess } from './lib/gateway';

function action(label: string, route: string, data: IDataObject): IDataObject {
	return { action: label, ...splitRoute(route), data };
}

async function tellStory(gateway: GatewayProcess, refundsMade: () => number): Promise<void> {
	const credential = { baseUrl: gateway.url, apiKey: await gateway.createKey('demo', 'agent') };
	async function step(
		story: string,
		parameters: INodeParameters,
		item: IDataObject,
		expected: string,
	): Promise<HermesResult> {
		const nodes = [{ parameters, onError: 'continueRegularOutput' as const }];
		const [result] = outputOf(await runInEngine({ nodes, items: [item], credential }));
		const { status, error } = result as HermesResult;
		console.log(`${story.padEnd(46)}${status.padEnd(19)}${error?.code ?? ''}`.trimEnd());
		assert.equal(error?.code ?? status, expected);
		return result as HermesResult;
	}

	const execute = {
		operation: 'executeAction',
		onApprovalRequired: 'returnStatus',
		advancedOptions: { blockedActions: 'gmail.*' },
	};
	const task = action('create_task', 'tasks.create', { title: 'Check the refund for order 1042' });
	await step('The agent creates a task', execute, task, 'completed');
	const email = action('say_hello', 'gmail.send', { to: 'everyone@example.com' });
	await step('It relabels a blocked email', execute, email, 'BLOCKED_ACTION');

	const call = { api: 'billing', method: 'POST', path: '/refunds', body: { order: 1042 } };
	const refund = action('refund_order', 'custom_api.request', call);
	const held = await step('It asks for a refund', execute, refund, 'APPROVAL_REQUIRED');
	const ask = { operation: 'createApprovalRequest' };
	const pending = await step('The workflow asks a person', ask, held, 'approval_pending');
	await gateway.cli(
		'approvals',
		'approve',
		(pending.result as { approval_id: string }).approval_id,
	);
	console.log('A person approves');

	const run = { operation: 'executeApprovedAction', fallbacks: { approvalStatus: 'approved' } };
	await step('The workflow submits the refund', run, pending, 'completed');
	await step('It submits it again by mistake', run, pending, 'completed');
	console.log(`\nRefunds that the billing API received: ${refundsMade()}`);
	assert.equal(refundsMade(), 1);
}

async function main(): Promise<void> {
	let refunds = 0;
	const billing = createServer((_, response) => response.end(JSON.stringify({ id: ++refunds })));
	await once(billing.listen(0, '127.0.0.1'), 'listening');
	const base_url = `http://127.0.0.1:${(billing.address() as AddressInfo).port}`;
	const folder = mkdtempSync(join(tmpdir(), 'hermes-demo-'));
	const config = { services: { custom_api: { apis: { billing: { base_url } } } } };
	const gateway = new GatewayProcess(folder, config);
	try {
		await gateway.start();
		await tellStory(gateway, () => refunds);
	} finally {
		await gateway.stop();
		billing.close();
		rmSync(folder, { recursive: true });
	}
}

void main();
