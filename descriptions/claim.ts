import type { INodeProperties } from 'n8n-workflow';

const fieldRow: INodeProperties[] = [
	{ displayName: 'Name', name: 'name', type: 'string', default: '', placeholder: 'e.g. amount' },
	{
		displayName: 'Type',
		name: 'type',
		type: 'options',
		options: [
			{ name: 'List of Text', value: 'array' },
			{ name: 'Number', value: 'number' },
			{ name: 'Text', value: 'string' },
			{ name: 'Whole Number', value: 'integer' },
			{ name: 'Yes or No', value: 'boolean' },
		],
		default: 'string',
	},
	{
		displayName: 'Description',
		name: 'description',
		type: 'string',
		default: '',
		placeholder: 'e.g. How much to refund, in euros',
	},
	{
		displayName: 'Required',
		name: 'required',
		type: 'boolean',
		default: true,
		description: 'Whether an action without this field is refused',
	},
];

/** What a workflow says about the routes that it performs. */
export const claimFields: INodeProperties[] = [
	{
		displayName: 'Description',
		name: 'description',
		type: 'string',
		default: '',
		placeholder: 'e.g. Refund an order to its card',
		description: 'Tells agents and other builders what the route does',
	},
	{
		displayName: 'Needs Approval',
		name: 'needsApproval',
		type: 'boolean',
		default: true,
		description:
			'Whether a person must approve each action, unless a rule in the gateway allows it',
	},
	{
		displayName: 'Read Only',
		name: 'readOnly',
		type: 'boolean',
		default: false,
		description: 'Whether the workflow only looks things up, so that running it twice does no harm',
	},
	{
		displayName: 'Describe Fields',
		name: 'fieldsSource',
		type: 'options',
		noDataExpression: true,
		options: [
			{ name: 'As Rows', value: 'rows' },
			{ name: 'As JSON Schema', value: 'jsonSchema' },
		],
		default: 'rows',
	},
	{
		displayName: 'Fields',
		name: 'fields',
		type: 'fixedCollection',
		typeOptions: { multipleValues: true },
		placeholder: 'Add Field',
		default: {},
		description: 'An action with other data is refused. With no rows, any data is accepted.',
		options: [{ displayName: 'Field', name: 'field', values: fieldRow }],
		displayOptions: { show: { fieldsSource: ['rows'] } },
	},
	{
		displayName: 'JSON Schema',
		name: 'jsonSchema',
		type: 'json',
		default:
			'{\n  "type": "object",\n  "required": ["amount"],\n  "properties": { "amount": { "type": "number" } }\n}',
		description: 'An action whose data does not fit is refused',
		displayOptions: { show: { fieldsSource: ['jsonSchema'] } },
	},
];
