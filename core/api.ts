/** The six routes that every Hermes API offers. */
export const ENDPOINTS = {
	execute: '/v1/actions/execute',
	executeApproved: '/v1/actions/execute-approved',
	validate: '/v1/actions/validate',
	dryRun: '/v1/actions/dry-run',
	approvals: '/v1/approvals',
	capabilities: '/v1/capabilities',
} as const;

export const BATCHES_ENDPOINT = '/v1/batches';
export const RESERVATIONS_ENDPOINT = '/v1/reservations';
export const WATCHED_CALLS_ENDPOINT = '/v1/watched-calls';
export const KNOWN_VALUES_ENDPOINT = '/v1/known-values';
export const MCP_ENDPOINT = '/mcp';
/** Stands for a request for approval that has the API run the action. It is never sent as a path. */
export const ASK_AND_RUN = `${ENDPOINTS.approvals} with on_approval`;

export const APPROVAL_STATUSES = ['pending', 'approved', 'rejected', 'expired'] as const;
export const EXECUTION_STATUSES = ['running', 'completed', 'failed', 'unknown'] as const;

export const ACTIVITY_ENDPOINT = '/v1/activity';
export const ACTIVITY_STATUSES = [
	'completed',
	'failed',
	'unknown',
	'blocked',
	'rejected',
	'expired',
	'pending',
	'approved',
	'running',
	'approval_required',
	'repeated',
	'paused',
] as const;

export const AGENT_TASKS_ENDPOINT = '/v1/agent-tasks';
export const AGENT_TASK_STATUSES = [
	'queued',
	'running',
	'waiting_for_reply',
	'waiting_for_approval',
	'stalled',
	'completed',
	'failed',
	'cancelled',
] as const;

export function approvalPath(id: string): string {
	return `${ENDPOINTS.approvals}/${encodeURIComponent(id)}`;
}

export function isExecuteEndpoint(endpoint: string): boolean {
	return endpoint === ENDPOINTS.execute || endpoint === ENDPOINTS.executeApproved;
}

/** Whether a request to this endpoint can end with an action being carried out. */
export function mayCarryOut(endpoint: string): boolean {
	return isExecuteEndpoint(endpoint) || endpoint === ASK_AND_RUN || endpoint === MCP_ENDPOINT;
}

/** Percent-encodes what a header cannot hold, so that an id stays text. */
export function headerSafe(id: string): string {
	return id.toWellFormed().replace(/[^\x20-\x7e]+/g, encodeURIComponent);
}
