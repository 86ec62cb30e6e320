import type { FastifyInstance } from 'fastify';
import { APPROVAL_STATUSES, BATCHES_ENDPOINT } from '../../../../core/api';
import type { JsonObject } from '../../../../core/json';
import { MAX_REASON } from '../../../../core/limits';
import { closeBatch } from '../../flows/approvals/batches';
import { castVote, type Vote } from '../../flows/approvals/vote';
import { listApprovals } from '../../flows/approvals/expire';
import { takeBackVote, withdraw } from '../../flows/approvals/withdraw';
import type { Gateway } from '../../flows/gateway';
import type { Caller } from '../../policy/caller';
import { presentApproval } from '../../records/approvals/present';
import { getApproval } from '../../records/approvals/read';
import type { ApprovalRow } from '../../records/approvals/row';
import type { PageQuery } from '../../records/pages';
import { listRoute, recordRoute, type ById } from './schemas';

const decisionSchema = {
	type: 'object',
	required: ['decision'],
	// A misspelt `data` would otherwise approve the action unedited.
	additionalProperties: false,
	properties: {
		decision: { enum: ['approve', 'reject'] },
		data: { type: 'object', description: "Replaces the action's data" },
		seen: {
			type: 'string',
			description: 'The fingerprint that was shown; refused if it has changed',
		},
		comment: { type: 'string', maxLength: MAX_REASON },
	},
};

export function approvalRoutes(app: FastifyInstance, gateway: Gateway): void {
	const present = (caller: Caller, approval: ApprovalRow): Promise<JsonObject> =>
		presentApproval(gateway.db, gateway, approval, caller);
	const closing = recordRoute('Say that all of a batch or plan has been filed', {
		type: 'object',
		properties: { steps: { type: 'integer', description: 'How many requests a plan must have' } },
	});
	app.post<ById & { Body: { steps?: number } }>(
		`${BATCHES_ENDPOINT}/:id/close`,
		{ ...closing, config: { role: 'agent' } },
		({ caller, params, body }) => closeBatch(gateway, caller, params.id, body.steps),
	);

	app.get<{ Querystring: PageQuery }>(
		'/v1/approvals',
		listRoute('List approvals', APPROVAL_STATUSES),
		(request) => listApprovals(gateway, request.caller, request.query),
	);

	app.get<ById>('/v1/approvals/:id', recordRoute('Get an approval'), async ({ caller, params }) =>
		present(caller, await getApproval(gateway.db, caller, params.id)),
	);

	app.post<ById & { Body: Vote }>(
		'/v1/approvals/:id/decision',
		{ ...recordRoute('Approve or reject', decisionSchema), config: { role: 'approver' } },
		async ({ caller, params, body }) =>
			present(caller, await castVote(gateway, caller, params.id, body)),
	);

	app.post<ById>(
		'/v1/approvals/:id/take-back',
		{
			...recordRoute('Take back your own vote on a request that still waits'),
			config: { role: 'approver' },
		},
		async ({ caller, params }) => present(caller, await takeBackVote(gateway, caller, params.id)),
	);

	const withdrawing = recordRoute('Withdraw an approved request that has not run', {
		type: 'object',
		additionalProperties: false,
		properties: { comment: decisionSchema.properties.comment },
	});
	app.post<ById & { Body: { comment?: string } }>(
		'/v1/approvals/:id/withdraw',
		{ ...withdrawing, config: { role: 'approver' } },
		async ({ caller, params, body }) =>
			present(caller, await withdraw(gateway, caller, params.id, body.comment)),
	);
}
