import type { HermesAction } from '../../../../core/action';
import type { Caller } from '../../policy/caller';
import type { RepeatRule } from '../../policy/repeats';
import { executeAction } from './execute';
import type { Gateway } from '../gateway';
import type { Reply } from './reply';
import { requestApproval } from './requestApproval';

export const REPEAT_MINUTES = 10;
/** MCP has no idempotency key, so only this keeps a retry from running again. */
const WITHOUT_A_KEY: RepeatRule = {
	name: 'repeat: mcp',
	effect: 'replay',
	within: REPEAT_MINUTES * 60_000,
};

/** Runs the action, or files it for the gateway to run once it is approved. */
export async function executeOrAsk(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Reply> {
	const tried = await executeAction(gateway, caller, action, WITHOUT_A_KEY);
	if (tried.refusalCode !== 'APPROVAL_REQUIRED') return tried;
	return requestApproval(gateway, caller, action, { on_approval: 'execute' }, WITHOUT_A_KEY);
}
