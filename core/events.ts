/** What a subscriber can be told, and when. */
export const EVENTS = {
	'agent_task.finished': 'An agent task ended, whatever its outcome',
	'agent_task.question': 'The agent has a question about a task',
	'agent_task.stalled': 'An agent task cannot go on until someone mends the cause and resumes it',
	'approval.requested': 'An action is waiting for a person',
	'approval.decided': 'A person approved or rejected an action',
	'approval.expired': 'An approval ran out of time',
	'approval.finished':
		'A request for approval has its outcome: done, failed, unknown, rejected or expired',
	'eventforge.event': 'EventForge received a verified event',
	'execution.finished': 'An action was run, whatever its outcome',
	'reminder.due': 'A reminder fell due',
	'telegram.load': 'Someone sent /load to the Telegram bot',
} as const;

export type EventType = keyof typeof EVENTS;

/** Stands for every type, also those that a later version adds. */
export const ALL_EVENTS = '*';

/** The error code by which a workflow says that it certainly did not perform an action. */
export const NOT_DONE = 'NOT_DONE';

export const SUBSCRIPTIONS_ENDPOINT = '/v1/subscriptions';
export const CLAIMS_ENDPOINT = '/v1/claims';
