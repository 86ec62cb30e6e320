import { MAX_REASON, MAX_TITLE } from '../../../../core/limits';
import { shippedSchema, validationError } from '../../../../core/schema';
import type { FollowUp } from '../../flows/actions/read';
import { BATCH_KINDS } from '../../records/batches';

const ownId = { type: 'string', pattern: '^[\\w-]{1,100}$' };

export const followUpFields = {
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

/** Throws if one of the fields beside the action is faulty. */
export function followUpIn(body: unknown): FollowUp {
	const fault = validationError(followUpFaults(body as FollowUp, ''));
	if (fault) throw fault;
	return body as FollowUp;
}
