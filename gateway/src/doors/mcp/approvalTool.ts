import { invalidData } from '../../../../core/error';
import { isObject, textOf, type JsonObject } from '../../../../core/json';
import { CHECK_APPROVAL } from '../../../../core/mcp/names';
import type { Gateway } from '../../flows/gateway';
import type { Caller } from '../../policy/caller';
import { getApproval } from '../../records/approvals/read';
import { approvalAnswer } from './answer';
import type { Tool } from './tool';

const definition: Tool['definition'] = {
	name: CHECK_APPROVAL,
	description:
		'Say whether an action still waits for approval, or give its outcome. Only a person can approve or reject it.',
	inputSchema: {
		type: 'object',
		required: ['approval_id'],
		properties: {
			approval_id: { type: 'string', description: 'The result.approval_id of the held call' },
		},
	},
	annotations: { readOnlyHint: true },
};

export function approvalTool(gateway: Gateway, caller: Caller): Tool {
	async function call(args: unknown): Promise<JsonObject> {
		const id = isObject(args) ? textOf(args.approval_id).trim() : '';
		if (!/^\w+$/.test(id))
			throw invalidData('approval_id must be the result.approval_id of a held call.');
		const approval = await getApproval(gateway.db, caller, id);
		return approvalAnswer(gateway, approval);
	}
	return { definition, call };
}
