import type { CodexData, INodeProperties } from 'n8n-workflow';
import { approvalOptions, repeatOptions, title } from './approvalOptions';
import { context } from './context';
import { rulesFor } from './rules';

/** As n8n's own tools have it, which puts the guard on the first page of an agent's tools. */
export const guardCodex: CodexData = {
	categories: ['AI'],
	subcategories: { AI: ['Tools'], Tools: ['Recommended Tools'] },
	alias: ['approval', 'guardrail', 'policy', 'human in the loop'],
};

const text = (
	displayName: string,
	name: string,
	example: string,
	description: string,
): INodeProperties => ({
	displayName,
	name,
	type: 'string',
	default: '',
	placeholder: `e.g. ${example}`,
	description,
});

// n8n lets no list see the attached nodes, so tools are typed.
const tool: INodeProperties = {
	displayName: 'Tool',
	name: 'route',
	type: 'resourceLocator',
	default: { mode: 'name', value: '' },
	modes: [{ displayName: 'By Name', name: 'name', type: 'string', placeholder: 'e.g. Refund' }],
	description: "The name of the tool's node, several with commas, or * for all",
};

const lookupArguments: INodeProperties = {
	displayName: 'Arguments',
	name: 'arguments',
	type: 'fixedCollection',
	typeOptions: { multipleValues: true },
	placeholder: 'Add Argument',
	default: {},
	options: [
		{
			displayName: 'Argument',
			name: 'argument',
			values: [
				text('Name', 'name', 'id', "An argument of the lookup's tool"),
				text(
					'Taken From',
					'field',
					'order',
					'An argument of the call, context.NAME, or facts.NAME of an earlier lookup',
				),
			],
		},
	],
};

const lookups: INodeProperties = {
	displayName: 'Lookups',
	name: 'lookups',
	type: 'fixedCollection',
	typeOptions: { multipleValues: true },
	placeholder: 'Add Lookup',
	default: {},
	description: 'Records to read before a call is decided. A rule reads one as facts.NAME.',
	options: [
		{
			displayName: 'Lookup',
			name: 'lookup',
			values: [
				text('Name', 'name', 'order', 'What rules call the record'),
				text('Tool', 'tool', 'Get Order', 'The attached tool that reads it'),
				lookupArguments,
				text(
					'Only for These Tools',
					'forTools',
					'Refund, Cancel Order',
					'If empty, it is made for every call that has its arguments',
				),
			],
		},
	],
};

export const guardProperties: INodeProperties[] = [
	{
		displayName: 'Mode',
		name: 'mode',
		type: 'options',
		noDataExpression: true,
		options: [
			{
				name: 'Enforce',
				value: 'enforce',
				description: 'Check each call, and hold or block it as the rules say',
			},
			{
				name: 'Watch',
				value: 'watch',
				description: 'Change nothing, and record what would have happened',
			},
		],
		default: 'enforce',
	},
	{
		displayName:
			'Tools that only read run at once. Any other needs a person, unless a rule allows it. To ask one, choose a credential, or connect a Send and Wait tool to Ask.',
		name: 'notice',
		type: 'notice',
		default: '',
		displayOptions: { show: { mode: ['enforce'] } },
	},
	{
		displayName:
			'Every call runs as if there were no guard. With a credential, the gateway records what would have happened, and lists it under Rules > Tools seen.',
		name: 'watchNotice',
		type: 'notice',
		default: '',
		displayOptions: { show: { mode: ['watch'] } },
	},
	rulesFor(tool, true),
	{ ...context, displayOptions: undefined },
	lookups,
	text(
		'Tools That Only Read',
		'readOnlyTools',
		'Search Docs, Get Order',
		'Tools that change nothing, although the guard cannot tell, such as Code, MCP and workflow tools',
	),
	text(
		'Hidden Tools',
		'hiddenTools',
		'Get Customer',
		'Tools that only lookups may use. The model does not see them.',
	),
	{ ...approvalOptions, displayOptions: undefined, options: [...repeatOptions, title] },
];
