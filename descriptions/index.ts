import type { INodeProperties } from 'n8n-workflow';
import { actionProperties } from './action';
import { advancedOptions } from './advancedOptions';

const resource: INodeProperties = {
	displayName: 'Resource',
	name: 'resource',
	type: 'options',
	noDataExpression: true,
	options: [{ name: 'Action', value: 'action' }],
	default: 'action',
};

export const hermesProperties: INodeProperties[] = [resource, ...actionProperties, advancedOptions];
