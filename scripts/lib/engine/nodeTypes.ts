import { RoutingNode, type ExecuteContext } from 'n8n-core';
import type { IExecuteFunctions, INodeType, INodeTypeDescription, INodeTypes } from 'n8n-workflow';
import { built } from './built';

/** What n8n does to a declarative node when it loads it. */
function loadHermes(overrides: Partial<INodeTypeDescription> = {}): INodeType {
	const node: INodeType = new built.Hermes();
	Object.assign(node.description, overrides);
	node.execute = async function (this: IExecuteFunctions) {
		return (await new RoutingNode(this as ExecuteContext, node).runNode()) ?? [];
	};
	return node;
}

export function simpleNode(
	execute: INodeType['execute'],
	inputs: INodeTypeDescription['inputs'] = ['main'],
): INodeType {
	const names = { displayName: 'Simple', name: 'simple', description: '', defaults: {} };
	const wiring = { inputs, outputs: ['main' as const], properties: [] };
	return { description: { ...names, ...wiring, group: ['transform'], version: 1 }, execute };
}

export function nodeTypesWith(more: Record<string, INodeType> = {}): INodeTypes {
	const types: Record<string, INodeType> = {
		'n8n-nodes-hermes.hermes': loadHermes(),
		'n8n-nodes-hermes.hermesTool': loadHermes({
			name: 'hermesTool',
			inputs: [],
			outputs: ['ai_tool'],
		}),
		'n8n-nodes-hermes.hermesHitlTool': loadHermes({ name: 'hermesHitlTool' }),
		input: simpleNode(async function (this: IExecuteFunctions) {
			return [this.getInputData()];
		}),
		...more,
	};
	return {
		getByName: (name) => types[name],
		getByNameAndVersion: (name) => types[name],
		getKnownTypes: () => ({}),
	};
}
