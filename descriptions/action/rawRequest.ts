import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import { prepareRawRequest } from '../../hooks/preSend/rawRequest';
import { routing } from '../routing';

export const rawRequest: INodePropertyOptions = {
	name: 'Raw Hermes Request',
	value: 'rawRequest',
	action: 'Send a raw request',
	description: 'Call any endpoint of the API with this credential',
	// The hook sets the method and the endpoint from the fields below.
	routing: routing('GET', '/', [prepareRawRequest]),
};

const show = { operation: ['rawRequest'] };

export const rawRequestFields: INodeProperties[] = [
	{
		displayName: 'HTTP Method',
		name: 'httpMethod',
		type: 'options',
		options: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'].map((name) => ({ name, value: name })),
		default: 'GET',
		displayOptions: { show },
	},
	{
		displayName: 'Endpoint',
		name: 'endpoint',
		type: 'string',
		required: true,
		default: '',
		placeholder: 'e.g. /v1/executions',
		description: "A path below the credential's Base URL",
		displayOptions: { show },
	},
	{
		displayName: 'Query Parameters',
		name: 'queryParameters',
		type: 'json',
		default: '{}',
		description: 'A JSON object of names and values',
		displayOptions: { show },
	},
	{
		displayName: 'Request Body',
		name: 'requestBody',
		type: 'json',
		default: '',
		description:
			'The JSON to send. If it can carry out an action, it must pass the policy and is checked for repeats.',
		displayOptions: { show, hide: { httpMethod: ['GET'] } },
	},
];
