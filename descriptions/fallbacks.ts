import type { IDisplayOptions, INodeProperties } from 'n8n-workflow';

// Each fallback is offered only where it has an effect.
const unlessPicked = { hide: { '/inputSource': ['route'] } };
const only = (...operations: string[]): IDisplayOptions => ({ show: { '/operation': operations } });

export const fallbacks: INodeProperties = {
	displayName: 'Fallbacks',
	name: 'fallbacks',
	type: 'collection',
	placeholder: 'Add Fallback',
	default: {},
	description: 'They fill in what the input leaves out, and can make an action stricter',
	options: [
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
			default: '',
			placeholder: 'e.g. gmail',
			description: 'The first half of the route',
			displayOptions: unlessPicked,
		},
		{
			displayName: 'Target Operation',
			name: 'targetOperation',
			type: 'string',
			default: '',
			placeholder: 'e.g. create_draft',
			description:
				"What the target service is to do. This is not the node's Operation, which says how the action is handled.",
			displayOptions: unlessPicked,
		},
		{
			displayName: 'Payload JSON',
			name: 'payloadJson',
			type: 'json',
			typeOptions: { rows: 2 },
			default: '{}',
			description: "The action's data, if the input has none",
			displayOptions: unlessPicked,
		},
		{
			displayName: 'Requires Approval',
			name: 'requiresApproval',
			type: 'boolean',
			default: false,
			description: 'Whether the action needs approval, whatever the input says',
			displayOptions: only(
				'executeAction',
				'validateAction',
				'dryRunAction',
				'executeApprovedAction',
			),
		},
		{
			displayName: 'Approval Status',
			name: 'approvalStatus',
			type: 'options',
			options: [
				{ name: 'From Input', value: '' },
				{ name: 'Approved', value: 'approved' },
				{ name: 'Rejected', value: 'rejected' },
			],
			default: '',
			description:
				'Choose Approved on an Execute Approved Action that follows a review. Rejected holds whatever the input says.',
			displayOptions: only('executeApprovedAction'),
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
			displayOptions: only('executeAction', 'executeApprovedAction'),
		},
	],
};
