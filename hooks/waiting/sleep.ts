import type { IExecuteSingleFunctions } from 'n8n-workflow';
import {
	isCalledByWaitingAgent,
	protectWaitingAgents,
	sleepAfterNode,
	sleeperOf,
	toolCallsOf,
} from '../n8nInternals';
import type { Finished } from '../results';
import type { Run } from '../run';

/** Only Agent 3 runs a tool as a node of its own, which can sleep. Version 1 never did. */
export function canSleep(context: IExecuteSingleFunctions, { isTool, isVersion1 }: Run): boolean {
	return !isTool || (!isVersion1 && isCalledByWaitingAgent(context));
}

export function resumeUrlOf(context: IExecuteSingleFunctions, run: Run): string {
	return (run.resumeUrl ??= context.evaluateExpression('{{ $execution.resumeUrl }}', 0) as string);
}

/** Keeps an item's results, and has the execution sleep after this node if one is still open. */
export async function keepForResume(
	context: IExecuteSingleFunctions,
	results: Finished[],
	run: Run,
): Promise<void> {
	const sleeper = sleeperOf(context);
	sleeper.hermes ??= { results: [], isSettled: false };
	sleeper.hermes.results[context.getItemIndex()] = results;
	if (!results.some(({ awaits }) => awaits)) return;
	if (run.isTool) sleeper.hermes.toolCalls = [...toolCallsOf(context)];
	protectWaitingAgents(context);
	await sleepAfterNode(context, resumeUrlOf(context, run));
}

/** The node then only gives out its results. A model's arguments are no longer there to be read. */
export function hasResumed(context: IExecuteSingleFunctions): boolean {
	return sleeperOf(context).hermes?.isSettled === true;
}

/** The item's final results, if this run of the node follows a wait. */
export function resumedResults(context: IExecuteSingleFunctions): Finished[] | undefined {
	const { hermes } = sleeperOf(context);
	if (!hermes?.isSettled) return undefined;
	if (hermes.toolCalls) Object.assign(toolCallsOf(context), hermes.toolCalls);
	return hermes.results[context.getItemIndex()] ?? [];
}
