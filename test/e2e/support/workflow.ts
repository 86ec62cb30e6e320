import { randomUUID } from 'node:crypto';

/** One of n8n's own nodes. `more` holds other node properties, such as `name` or `after`. */
export function builtIn(type, typeVersion, parameters, more = {}) {
	return { name: type, type: `n8n-nodes-base.${type}`, typeVersion, parameters, ...more };
}

/** A Hermes node. `more` holds other node properties, such as `name` or `onError`. */
export function hermes(credentials, parameters = {}, more = {}) {
	return {
		name: 'Hermes',
		type: 'n8n-nodes-hermes.hermes',
		typeVersion: 2,
		credentials,
		parameters: {
			resource: 'action',
			operation: 'executeAction',
			inputSource: 'entireItem',
			...parameters,
		},
		...more,
	};
}

/** A workflow of these nodes in a row. The first is its trigger. */
export function chain(name, nodes) {
	const links = nodes
		.slice(1)
		.map((next, index) => [
			nodes[index].name,
			{ main: [[{ node: next.name, type: 'main', index: 0 }]] },
		]);
	return {
		name,
		nodes: nodes.map((node) => ({ position: [0, 0], ...node, id: randomUUID() })),
		connections: Object.fromEntries(links),
		settings: { executionOrder: 'v1' },
	};
}

/** Takes `{ items }` by webhook, answers with the execution's id, and emits the items. */
function entryNodes(path) {
	const responseBody = '={{ { executionId: $execution.id } }}';
	const webhook = { httpMethod: 'POST', path, responseMode: 'responseNode' };
	return [
		builtIn('webhook', 2, webhook, { name: 'Webhook', webhookId: path }),
		builtIn('respondToWebhook', 1.1, { respondWith: 'json', responseBody }, { name: 'Respond' }),
		builtIn('splitOut', 1, { fieldToSplitOut: 'body.items' }, { name: 'Input' }),
	];
}

/**
 * Chains the nodes in order, behind a node named `Input`. A node with `after: [name, branch]`
 * follows that output instead, and one with `into: [name, connectionType]` is a sub-node.
 * `backTo: name` closes a loop.
 */
export function buildWorkflow(steps, webhookPath) {
	const nodes = [];
	const connections = {};
	const connect = (from, branch, to, type, index = 0) => {
		const branches = ((connections[from] ??= {})[type] ??= []);
		while (branches.length <= branch) branches.push([]);
		branches[branch].push({ node: to, type, index });
	};
	let previous;
	for (const { after, into, backTo, ...node } of [...entryNodes(webhookPath), ...steps]) {
		nodes.push({ id: randomUUID(), position: [nodes.length * 220, into ? 220 : 0], ...node });
		if (into) {
			connect(node.name, 0, ...into);
			continue;
		}
		const [from, branch = 0] = after ?? [previous];
		if (from) connect(from, branch, node.name, 'main');
		if (backTo) connect(node.name, 0, backTo, 'main');
		previous = node.name;
	}
	return { name: `Test ${webhookPath}`, nodes, connections, settings: { executionOrder: 'v1' } };
}
