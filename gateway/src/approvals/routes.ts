import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../gateway';
import { listRoute, recordRoute, type ById } from '../http/schemas';
import { getRecord, type PageQuery } from '../store/records';
import { decide, type Decision } from './decide';
import { listApprovals } from './list';
import { APPROVAL_STATUSES, presentApproval, type ApprovalRow } from './record';

const decisionSchema = {
	type: 'object',
	required: ['decision'],
	// A misspelt `data` would otherwise approve the action unedited.
	additionalProperties: false,
	properties: {
		decision: { enum: ['approve', 'reject'] },
		data: { type: 'object', description: "Replaces the action's data" },
		comment: { type: 'string', maxLength: 2000 },
	},
};

export function approvalRoutes(app: FastifyInstance, gateway: Gateway): void {
	app.get<{ Querystring: PageQuery }>(
		'/v1/approvals',
		listRoute('List approvals', APPROVAL_STATUSES),
		(request) => listApprovals(gateway, request.caller, request.query),
	);

	app.get<ById>('/v1/approvals/:id', recordRoute('Get an approval'), async ({ caller, params }) =>
		presentApproval(
			gateway,
			await getRecord<ApprovalRow>(gateway.db, 'approvals', caller, params.id),
		),
	);

	app.post<ById & { Body: Decision }>(
		'/v1/approvals/:id/decision',
		{ ...recordRoute('Approve or reject', decisionSchema), config: { role: 'approver' } },
		async ({ caller, params, body }) =>
			presentApproval(gateway, await decide(gateway, caller, params.id, body)),
	);
}
