import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import { AGENT_TASK_STATUSES, AGENT_TASKS_ENDPOINT as path } from '../core/api';
import { prepareReply, prepareTask } from '../hooks/preSend/agentTask';
import { prepareById } from '../hooks/preSend/request';
import { idField, listFields, readOperations } from './records';
import { routing } from './routing';

const tasks = { resource: 'agentTask', noun: 'agent task', path };
const byId = [prepareById('agentTaskId')];

const operations: INodePropertyOptions[] = [
	{
		name: 'Run',
		value: 'run',
		action: 'Run an agent task',
		description: 'Give Hermes Agent a task, and wait for an answer that fits a schema',
		routing: routing('POST', path, [prepareTask({ waits: true })]),
	},
	{
		name: 'Start',
		value: 'start',
		action: 'Start an agent task',
		description: 'Give Hermes Agent a task, and carry on',
		routing: routing('POST', path, [prepareTask({ waits: false })]),
	},
	...readOperations(tasks),
	{
		name: 'Reply',
		value: 'reply',
		action: 'Reply to an agent task',
		description: 'Answer the question that the agent has asked',
		routing: routing('POST', `${path}/{id}/reply`, [prepareReply]),
	},
	{
		name: 'Cancel',
		value: 'cancel',
		action: 'Cancel an agent task',
		description: 'Stop the agent, and end the task',
		routing: routing('POST', `${path}/{id}/cancel`, byId),
	},
	{
		name: 'Resume',
		value: 'resume',
		action: 'Resume an agent task',
		description: 'Pick a stalled task up again, with its history',
		routing: routing('POST', `${path}/{id}/resume`, byId),
	},
	{
		name: 'Restart',
		value: 'restart',
		action: 'Restart an agent task',
		description: 'Start a task again. It remembers only the actions that it took.',
		routing: routing('POST', `${path}/{id}/restart`, byId),
	},
];

const forNewTask = { show: { resource: ['agentTask'], operation: ['run', 'start'] } };
const forReply = { show: { resource: ['agentTask'], operation: ['reply'] } };

const operation: INodeProperties = {
	displayName: 'Operation',
	name: 'operation',
	type: 'options',
	noDataExpression: true,
	options: operations,
	default: 'run',
	displayOptions: { show: { resource: ['agentTask'] } },
};

export const agentTaskProperties: INodeProperties[] = [
	operation,
	{
		displayName: 'Prompt',
		name: 'prompt',
		type: 'string',
		typeOptions: { rows: 4 },
		required: true,
		default: '',
		placeholder: 'e.g. Choose a day for the team lunch',
		displayOptions: forNewTask,
	},
	{
		displayName: 'Answer Schema',
		name: 'answerSchema',
		type: 'json',
		required: true,
		default:
			'{\n  "type": "object",\n  "required": ["summary"],\n  "properties": { "summary": { "type": "string" } }\n}',
		description:
			'A JSON Schema. An answer that does not fit goes back to the agent with the faults.',
		displayOptions: forNewTask,
	},
	{
		displayName: 'Context',
		name: 'taskContext',
		type: 'string',
		typeOptions: { rows: 2 },
		default: '',
		description: 'Text or data that the agent is given on every turn',
		displayOptions: forNewTask,
	},
	{
		displayName: 'Allowed Routes',
		name: 'taskRoutes',
		type: 'string',
		default: '',
		placeholder: 'e.g. shop.get_order, tasks.*',
		description:
			'The only routes that the agent may use in this task, with commas between them. Leave it empty to allow all.',
		displayOptions: forNewTask,
	},
	{
		displayName: 'Role',
		name: 'taskRole',
		type: 'string',
		typeOptions: { rows: 2 },
		default: '',
		placeholder: 'e.g. You are the support agent of a bicycle shop',
		description: 'Who the agent is in this task',
		displayOptions: forNewTask,
	},
	idField(tasks, ['get', 'reply', 'cancel', 'resume', 'restart']),
	...listFields(tasks.resource, AGENT_TASK_STATUSES),
	{
		displayName: 'Reply Text',
		name: 'replyText',
		type: 'string',
		typeOptions: { rows: 2 },
		required: true,
		default: '',
		displayOptions: forReply,
	},
	{
		displayName: 'Question ID',
		name: 'questionId',
		type: 'string',
		default: '',
		description: 'If set, the reply is refused unless this is still the open question',
		displayOptions: forReply,
	},
];
