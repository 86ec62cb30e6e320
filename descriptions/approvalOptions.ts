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

export const onRepeat: INodeProperties = {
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
		'What happens if the same action, with the same data and context, was done in the last 12 hours',
};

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
		...shownFor({ '/operation': RUN_OR_TRY }, [onRepeat]),
		...shownFor({ '/operation': ['sendAndWait'], '@tool': [true] }, [onRepeat]),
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
