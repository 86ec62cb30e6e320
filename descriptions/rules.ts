import type { INodeProperties } from 'n8n-workflow';
import { OPERATORS } from '../core/rules/condition';
import { titleCase } from '../core/text';
import { ACTION_OPERATIONS } from './inputFields';
import { routePicker } from './route';

const hide = { operator: ['isEmpty', 'isNotEmpty', 'isKnown'] };

const factName: INodeProperties = {
	displayName: 'Fact',
	name: 'factName',
	type: 'string',
	default: '',
	placeholder: 'e.g. order.total',
	displayOptions: { show: { compareWith: ['fact'] }, hide },
};

const conditionFields = (hasFacts: boolean): INodeProperties[] => [
	{
		displayName: 'Field',
		name: 'field',
		type: 'string',
		default: '',
		placeholder: 'e.g. amount',
		description: `A field of the action's data. Use dots for a nested field, recipients for everyone whom it reaches, ${hasFacts ? 'facts.NAME for a lookup, ' : ''}and context.NAME for a row of Context.`,
	},
	{
		displayName: 'Operator',
		name: 'operator',
		type: 'options',
		noDataExpression: true,
		options: Object.entries(OPERATORS).map(([value, words]) => ({ name: titleCase(words), value })),
		default: 'is',
	},
	{
		displayName: 'Compare With',
		name: 'compareWith',
		type: 'options',
		noDataExpression: true,
		options: [
			{ name: 'A Value', value: 'value' },
			{ name: 'A Row of Context', value: 'context' },
			...(hasFacts ? [{ name: 'A Fact', value: 'fact' }] : []),
		],
		default: 'value',
		displayOptions: { hide },
	},
	{
		displayName: 'Value',
		name: 'value',
		type: 'string',
		default: '',
		placeholder: 'e.g. 50',
		description: 'Capitals make no difference. For Is One Of, put commas between the values.',
		displayOptions: { show: { compareWith: ['value'] }, hide },
	},
	{
		displayName: 'Name in Context',
		name: 'contextName',
		type: 'string',
		default: '',
		placeholder: 'e.g. customer',
		displayOptions: { show: { compareWith: ['context'] }, hide },
	},
	...(hasFacts ? [factName] : []),
	{
		displayName: 'For the Same',
		name: 'per',
		type: 'string',
		default: '',
		placeholder: 'e.g. supplier',
		description:
			'A value is known once a person has approved an action with it, and that has completed. Name a field here if it must have been with the same value of that. It needs the gateway.',
		displayOptions: { show: { operator: ['isKnown'] } },
	},
];

// For speed. In the editor this holds for every row. n8n's routing looks for `effect` outside the
// row, finds none, and so skips fields that it would go through twice for each rule and item.
const inEveryRow = { show: { effect: ['allow', 'ask', 'block'] } };

const ruleFields = (route: INodeProperties, hasFacts: boolean): INodeProperties[] => [
	{ ...route, displayOptions: inEveryRow },
	{
		displayName: 'Conditions',
		name: 'conditions',
		type: 'fixedCollection',
		typeOptions: { multipleValues: true },
		placeholder: 'Add Condition',
		default: {},
		description:
			'All must hold. A field that is missing or of the wrong kind never allows, and always asks or blocks.',
		options: [{ displayName: 'Condition', name: 'condition', values: conditionFields(hasFacts) }],
		displayOptions: inEveryRow,
	},
	{
		displayName: 'Then',
		name: 'effect',
		type: 'options',
		noDataExpression: true,
		options: [
			{
				name: 'Allow',
				value: 'allow',
				description: 'Needs no person. If the conditions do not hold, a person is asked.',
			},
			{ name: 'Ask a Person', value: 'ask' },
			{ name: 'Block', value: 'block' },
		],
		default: 'ask',
	},
	{
		displayName: 'Message',
		name: 'message',
		type: 'string',
		default: '',
		placeholder: 'e.g. Refunds over 50 need a person',
		description: 'What the agent and the approver are told',
		displayOptions: { show: { effect: ['ask', 'block'] } },
	},
];

export const rulesFor = (route: INodeProperties, hasFacts: boolean): INodeProperties => ({
	displayName: 'Rules',
	name: 'rules',
	type: 'fixedCollection',
	typeOptions: { multipleValues: true },
	placeholder: 'Add Rule',
	default: {},
	description: "The strictest rule that applies wins. The gateway's own rules apply as well.",
	options: [{ displayName: 'Rule', name: 'rule', values: ruleFields(route, hasFacts) }],
});

const route = {
	...routePicker('searchPatterns', 'billing.refund or billing.*'),
	description: 'The route or routes that the rule is for',
};

export const rules: INodeProperties = {
	...rulesFor(route, false),
	displayOptions: { show: { operation: [...ACTION_OPERATIONS, 'rawRequest', 'sendAndWait'] } },
};
