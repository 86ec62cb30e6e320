import type { INodeProperties } from 'n8n-workflow';
import { shownFor } from './shownFor';

const ASK = ['executeAction', 'createApprovalRequest', 'sendAndWait'];
const RUN_OR_TRY = [
	'executeAction',
	'executeApprovedAction',
	'rawRequest',
	'validateAction',
	'dryRunAction',
];

const onRepeat: INodeProperties = {
	displayName: 'On Repeat',
	name: 'onRepeat',
	type: 'options',
	noDataExpression: true,
	options: [
		{ name: 'Ask a Person', value: 'approve' },
		{ name: 'Return the First Result', value: 'replay' },
		{ name: 'Run Again', value: 'run' },
	],
	default: 'approve',
	description:
		'What happens if the same action, with the same data and context, was done in the last 12 hours. Repeat Fields and Repeat Within change what counts.',
};

export const repeatOptions: INodeProperties[] = [
	onRepeat,
	{
		displayName: 'Repeat Fields',
		name: 'repeatSame',
		type: 'string',
		noDataExpression: true,
		default: '',
		placeholder: 'e.g. supplier, invoice',
		description:
			'The fields that make two actions the same, however they are spelt. Use context.NAME for a row of Context. A near match or a missing field asks a person. It needs the gateway.',
	},
	{
		displayName: 'Repeat Within',
		name: 'repeatWithin',
		type: 'string',
		noDataExpression: true,
		default: '12h',
		placeholder: 'e.g. forever',
		description:
			'How long an action counts as done, such as 12h, 30d or forever. It needs the gateway.',
	},
];

export const title: INodeProperties = {
	displayName: 'Title',
	name: 'title',
	type: 'string',
	default: '',
	placeholder: 'e.g. Refund for order 1042',
	description: 'A heading for the approver',
};

export const approvalOptions: INodeProperties = {
	displayName: 'Approval Options',
	name: 'approvalOptions',
	type: 'collection',
	placeholder: 'Add Option',
	default: {},
	displayOptions: {
		show: { operation: [...new Set([...ASK, ...RUN_OR_TRY])] },
	},
	options: [
		...shownFor({ '/operation': RUN_OR_TRY }, repeatOptions),
		...shownFor({ '/operation': ['sendAndWait'], '@tool': [true] }, repeatOptions),
		{
			displayName: 'Review',
			name: 'review',
			type: 'options',
			noDataExpression: true,
			options: [
				{
					name: 'Each Action',
					value: 'each',
					description: 'Each has its own request and its own notice',
				},
				{
					name: 'One Batch',
					value: 'batch',
					description: 'One notice and one table, in which each row is decided by itself',
				},
				{
					name: 'One Plan',
					value: 'plan',
					description: 'All are decided as a whole, and run in order until one does not complete',
				},
			],
			default: 'each',
			description: "How the actions of all of this node's items are put to a person",
			displayOptions: {
				show: { '/operation': ['executeAction', 'sendAndWait'] },
				hide: { '/onApprovalRequired': ['returnStatus'] },
			},
		},
		...shownFor({ '/operation': ASK }, [title]),
	],
};
