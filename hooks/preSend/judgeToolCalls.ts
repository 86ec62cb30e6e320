import { ENDPOINTS } from '../../core/api';
import type { ApiRoutes } from '../../core/capabilities';
import { readAction } from '../../core/envelope';
import { HermesError } from '../../core/error';
import { draftsOfCall, MCP_SERVICE, type ToolCall } from '../../core/mcp/calls';
import { refusalOutcome } from '../../core/result';
import type { Plan, PlannedRequest, Step } from '../plan';
import { policyOf } from '../policy';
import { decide } from './applyPolicy';

/** Judges each call as Execute Action would. A batch goes as written, so it goes whole or not at all. */
export function judgeToolCalls(calls: ToolCall[], request: PlannedRequest, plan: Plan): Step {
	plan.options.extraServices = `${plan.options.extraServices ?? ''},${MCP_SERVICE}`;
	// Only the capabilities tell which route a tool's name stands for.
	const reconsider = (apiRoutes: ApiRoutes): Step => {
		const policy = policyOf(plan, apiRoutes);
		if (policy instanceof HermesError) return { outcome: refusalOutcome(policy) };
		for (const draft of calls.flatMap((call) => draftsOfCall(call, apiRoutes))) {
			const action = readAction(draft);
			if (action instanceof HermesError) return { draft, outcome: refusalOutcome(action) };
			const { outcome } = decide(action, ENDPOINTS.execute, plan, policy);
			if (outcome) return { action, outcome };
		}
		return { request };
	};
	return { reconsider };
}
