import type { INodeProperties } from 'n8n-workflow';

/** Version 1 shows them all, one below the other. */
export const fallbackFields: INodeProperties[] = [
	{
		displayName:
			'The fields below are optional. They fill in what the input leaves out, and can make an action stricter.',
		name: 'fallbackNotice',
		type: 'notice',
		default: '',
	},
	{
		displayName: 'Action Name',
		name: 'actionName',
		type: 'string',
		default: '',
		placeholder: 'e.g. create_email_draft',
		description: 'A label for people. Target Service and Target Operation decide what runs.',
	},
	{
		displayName: 'Target Service',
		name: 'targetService',
		type: 'string',
		default: 'gmail',
		description:
			'One of gmail, google_calendar, whatsapp, crm, tasks, reminders, reports, webhooks, eventforge and custom_api, or a name from Extra Services',
	},
	{
		displayName: 'Target Operation',
		name: 'targetOperation',
		type: 'string',
		default: '',
		placeholder: 'e.g. create_draft',
		description:
			"What the target service is to do. This is not the node's Operation, which says how the action is handled.",
	},
	{
		displayName: 'Payload JSON',
		name: 'payloadJson',
		type: 'json',
		typeOptions: { rows: 2 },
		default: '{}',
		description: "The action's data, if the input has none",
	},
	{
		displayName: 'Requires Approval',
		name: 'requiresApproval',
		type: 'boolean',
		default: false,
		description: 'Whether the action needs approval, whatever the input says',
	},
	{
		displayName: 'Approval Status',
		name: 'approvalStatus',
		type: 'options',
		options: [
			{ name: 'From Input', value: '' },
			{ name: 'Not Required', value: 'not_required' },
			{ name: 'Pending', value: 'pending' },
			{ name: 'Approved', value: 'approved' },
			{ name: 'Rejected', value: 'rejected' },
		],
		default: '',
		description:
			'Choose Approved on an Execute Approved Action that follows a review. Rejected holds whatever the input says.',
	},
	{
		displayName: 'Safety Level',
		name: 'safetyLevel',
		type: 'options',
		options: [
			{ name: 'From Input', value: '' },
			{ name: 'Low', value: 'low' },
			{ name: 'Medium', value: 'medium' },
			{ name: 'High', value: 'high' },
			{ name: 'Critical', value: 'critical' },
		],
		default: '',
		description: 'The lowest level that the action can have. High and Critical are sensitive.',
	},
	{
		displayName: 'Dry Run',
		name: 'dryRun',
		type: 'boolean',
		default: false,
		description: 'Whether to only try the action, whatever the input says',
		displayOptions: { hide: { operation: ['dryRunAction'] } },
	},
];

const unlessPicked = { displayOptions: { hide: { '/inputSource': ['route'] } } };
const only = (...operations: string[]): Partial<INodeProperties> => ({
	displayOptions: { show: { '/operation': operations } },
});

/** How version 2's differ. Each is offered only where it has an effect. */
const CHANGES: Record<string, Partial<INodeProperties>> = {
	actionName: {},
	targetService: {
		...unlessPicked,
		default: '',
		placeholder: 'e.g. gmail',
		description: 'The first half of the route',
	},
	targetOperation: unlessPicked,
	payloadJson: unlessPicked,
	requiresApproval: only(
		'executeAction',
		'validateAction',
		'dryRunAction',
		'executeApprovedAction',
	),
	approvalStatus: {
		...only('executeApprovedAction'),
		options: [
			{ name: 'From Input', value: '' },
			{ name: 'Approved', value: 'approved' },
			{ name: 'Rejected', value: 'rejected' },
		],
	},
	safetyLevel: {},
	dryRun: only('executeAction', 'executeApprovedAction'),
};

export const fallbacks: INodeProperties = {
	displayName: 'Fallbacks',
	name: 'fallbacks',
	type: 'collection',
	placeholder: 'Add Fallback',
	default: {},
	description: 'They fill in what the input leaves out, and can make an action stricter',
	options: fallbackFields
		.filter(({ name }) => name in CHANGES)
		.map((field) => ({ ...field, ...CHANGES[field.name] })),
};
