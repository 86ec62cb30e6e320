import type { INodePropertyOptions } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { addPromptHelp } from '../../hooks/postReceive/addPromptHelp';
import { prepareRequest } from '../../hooks/preSend/request';
import { routing } from '../routing';

export const getCapabilities: INodePropertyOptions = {
	name: 'Get Capabilities',
	value: 'getCapabilities',
	action: 'Get capabilities',
	description: 'List the services and operations that the API offers',
	routing: routing('GET', ENDPOINTS.capabilities, [prepareRequest], [addPromptHelp]),
};
