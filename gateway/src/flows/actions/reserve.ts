// For an action that its caller performs: it is decided and recorded as any other, and then reported.
import { foldName, TOOL_SERVICE, type Tool } from '../../../../core/action';
import { HermesError, invalidData, messageOf } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { monotonic } from '../../platform/clock';
import type { Caller } from '../../policy/caller';
import { contentOf } from '../../policy/content';
import type { Facts } from '../../policy/facts';
import { getExecution } from '../../records/executions/read';
import type { ExecutionOutcome, ExecutionRow } from '../../records/executions/row';
import { finishExecution, settleExecution } from '../../records/executions/transitions';
import { toolHandler } from '../../services/tools';
import type { Gateway } from '../gateway';
import { LOOKUP_FAILED } from './lookUp';
import type { ActionRequest } from './read';
import type { Reply } from './reply';
import { submit } from './submit';
import { awaitTurn, LONGEST_WAIT_MS, recordOf } from './turns';

export type Reservation = {
	tool: Tool;
	facts?: Facts;
	/** The reads that gave the facts. */
	lookups?: Array<{ route: string; data: JsonObject }>;
	/** As the last FACTS_OUTDATED gave them, before those reads. */
	turns?: Record<string, string>;
};

export function toolRequest(
	gateway: Gateway,
	request: ActionRequest,
	{ tool, facts }: Reservation,
): ActionRequest {
	const content = contentOf(gateway, { ...request.content.action, tool });
	// Otherwise a key could put a call of any service on record as made.
	if (content.action.target_service !== TOOL_SERVICE || content.action.dry_run)
		throw invalidData(`Only a real call of the service ${TOOL_SERVICE} can be reserved.`);
	try {
		toolHandler(content.route, tool);
	} catch (error) {
		throw invalidData(`tool.schema cannot be used: ${messageOf(error)}`);
	}
	return { ...request, asks: 'if_held', content, facts };
}

export async function reserve(
	gateway: Gateway,
	given: ActionRequest,
	reservation: Reservation,
): Promise<Reply> {
	const request = toolRequest(gateway, given, reservation);
	const { tool, lookups = [], turns: seen = {} } = reservation;
	const records = tool.read_only
		? []
		: lookups.map(({ route, data }) => recordOf(foldName(route), data));
	const deadline = monotonic() + LONGEST_WAIT_MS;
	for (const record of records) {
		if (await awaitTurn(gateway.db, record, deadline)) continue;
		const message =
			'Another action on a record that was looked up is still running, so nothing ran.';
		throw new HermesError(LOOKUP_FAILED, message, { retry_after: 1 });
	}
	const turns = records.map((record) => ({ record, after: seen[record] }));
	return submit(gateway, { ...request, turns });
}

/** The first clear word stands, be it the caller's or a person's. Gives the record as it now is. */
export function reportOutcome(
	gateway: Gateway,
	caller: Caller,
	id: string,
	reported: ExecutionOutcome,
): Promise<ExecutionRow> {
	const outcome = gateway.redact(reported);
	return gateway.db.sharedTransaction(async (tx) => {
		const execution = await getExecution(tx, caller, id);
		if (!execution.report_by || execution.requester !== caller.name)
			throw new HermesError('NOT_FOUND', `This key has no reservation "${id}".`);
		return (
			(await finishExecution(tx, gateway, execution, outcome)) ??
			(outcome.status === 'unknown'
				? undefined
				: await settleExecution(tx, gateway, execution, outcome)) ??
			getExecution(tx, caller, id)
		);
	});
}
