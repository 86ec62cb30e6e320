import type { INodeProperties } from 'n8n-workflow';
import { shownFor } from './shownFor';

export function routePicker(searchListMethod: string, example: string): INodeProperties {
	return {
		displayName: 'Route',
		name: 'route',
		type: 'resourceLocator',
		default: { mode: 'list', value: '' },
		modes: [
			{
				displayName: 'From List',
				name: 'list',
				type: 'list',
				typeOptions: { searchListMethod, searchable: true, skipCredentialsCheckInRLC: true },
			},
			{ displayName: 'By Name', name: 'name', type: 'string', placeholder: `e.g. ${example}` },
		],
	};
}

const route = routePicker('searchRoutes', 'billing.refund');
const hasRoute = { hide: { route: [''] } };

const fields: INodeProperties = {
	displayName: 'Fields',
	name: 'fields',
	type: 'resourceMapper',
	noDataExpression: true,
	default: { mappingMode: 'defineBelow', value: null },
	typeOptions: {
		loadOptionsDependsOn: ['route.value', 'fixedFields'],
		resourceMapper: {
			resourceMapperMethod: 'getRouteFields',
			mode: 'add',
			fieldWords: { singular: 'field', plural: 'fields' },
			valuesLabel: 'Fields',
			addAllFields: true,
			supportAutoMap: false,
			hideNoDataError: true,
		},
	},
	displayOptions: hasRoute,
};

const otherFields: INodeProperties = {
	displayName: 'Other Fields',
	name: 'otherFields',
	type: 'assignmentCollection',
	default: {},
	description: 'Data that the route does not describe',
	displayOptions: hasRoute,
};

const fixedFields: INodeProperties = {
	displayName: 'Fields to Set Here',
	name: 'fixedFields',
	type: 'multiOptions',
	noDataExpression: true,
	default: [],
	typeOptions: { loadOptionsMethod: 'getFieldNames', loadOptionsDependsOn: ['route.value'] },
	hint: 'The model fills in all the others. A change here empties the form below.',
	displayOptions: hasRoute,
};

/** n8n gives the model an argument for each `$fromAI` in a tool's parameters, hidden ones too. */
function fromModel(name: string, key: string, description: string): INodeProperties {
	return {
		displayName: name,
		name,
		type: 'hidden',
		default: `={{ $fromAI('${key}', '${description}', 'string', '') }}`,
		displayOptions: { show: { route: [''] } },
	};
}

export const routeFields: INodeProperties[] = [
	...shownFor({ '@tool': [false] }, [
		{ ...route, required: true, description: 'What is to be done' },
	]),
	...shownFor({ '@tool': [true] }, [
		{
			...route,
			description: 'What this tool does',
			hint: 'With none, the model chooses among the routes that are allowed',
		},
		fixedFields,
		fromModel(
			'routeFromModel',
			'route',
			'What to do, as service.operation. Call with an empty route first, to be told the routes that you may use and their data.',
		),
		fromModel('dataFromModel', 'data', 'The data for that route, as a JSON object'),
	]),
	fields,
	otherFields,
];
