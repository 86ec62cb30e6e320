import type { FastifyInstance } from 'fastify';
import { APPROVAL_STATUSES, BATCHES_ENDPOINT, ENDPOINTS } from '../../../../core/api';
import { MAX_REASON, MAX_TITLE } from '../../../../core/limits';
import { shippedSchema, validationError } from '../../../../core/schema';
import { closeBatch } from '../../flows/approvals/batches';
import { decide, type Decision } from '../../flows/approvals/decide';
import { listApprovals } from '../../flows/approvals/expire';
import type { FollowUp } from '../../flows/actions/fileRequest';
import type { Gateway } from '../../flows/gateway';
import { requestApproval } from '../../flows/actions/requestApproval';
import { presentApproval } from '../../records/approvals/present';
import { getApproval } from '../../records/approvals/read';
import { BATCH_KINDS } from '../../records/batches';
import type { PageQuery } from '../../records/pages';
import { actionOf } from './actions';
import { deliver } from './deliver';
import { actionRoute, listRoute, recordRoute, type ById } from './schemas';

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
		comment: { type: 'string', maxLength: 2000 },
	},
};

const ownId = { type: 'string', pattern: '^[\\w-]{1,100}$' };

const followUpFields = {
	on_approval: {
		enum: ['execute', 'report'],
		description: 'Run it once approved, or only report the decision',
	},
	callback_url: {
		type: 'string',
		maxLength: 2000,
		description: 'Is sent an empty POST once there is an outcome',
	},
	editable: {
		type: 'boolean',
		description: 'Whether the approver may change the data; true by default',
	},
	title: { type: 'string', maxLength: MAX_TITLE, description: 'A heading for the approver' },
	reason: { type: 'string', maxLength: MAX_REASON, description: 'Why the workflow asks' },
	review: {
		enum: ['unless_allowed', 'if_held'],
		description:
			'With "report": ask a person unless an allow rule passes it, or only if policy holds it. Limits count',
	},
	batch: {
		type: 'object',
		required: ['key', 'kind', 'position'],
		properties: {
			key: ownId,
			kind: { enum: BATCH_KINDS },
			position: { type: 'integer', minimum: 0, maximum: 1e9 },
		},
		description: 'Puts it to a person together with the other requests that have this key',
	},
	test_run: {
		type: 'object',
		required: ['node', 'run'],
		properties: { node: ownId, run: ownId },
		description: "Ends the waiting requests of this node's other test runs",
	},
};
const followUpFaults = shippedSchema({
	type: 'object',
	properties: followUpFields,
	dependentRequired: { callback_url: ['on_approval'], batch: ['on_approval'] },
	not: { required: ['batch', 'review'] },
});

export function approvalRoutes(app: FastifyInstance, gateway: Gateway): void {
	app.post<{ Body: FollowUp }>(
		ENDPOINTS.approvals,
		actionRoute("Ask for a person's review", 201, followUpFields),
		async (request, reply) => {
			const action = await actionOf(request);
			const fault = validationError(followUpFaults(request.body, ''));
			if (fault) throw fault;
			return deliver(
				reply.code(201),
				await requestApproval(gateway, request.caller, action, request.body),
			);
		},
	);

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
		presentApproval(gateway.db, gateway, await getApproval(gateway.db, caller, params.id), caller),
	);

	app.post<ById & { Body: Decision }>(
		'/v1/approvals/:id/decision',
		{ ...recordRoute('Approve or reject', decisionSchema), config: { role: 'approver' } },
		async ({ caller, params, body }) =>
			presentApproval(gateway.db, gateway, await decide(gateway, caller, params.id, body), caller),
	);
}
