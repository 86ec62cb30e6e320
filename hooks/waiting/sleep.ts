import type { IExecuteSingleFunctions } from 'n8n-workflow';
import { HermesError } from '../../core/error';
import {
	isCalledByWaitingAgent,
	protectWaitingAgents,
	sleepAfterNode,
	sleeperOf,
	toolCallsOf,
	wouldLoseResult,
	type Finished,
} from '../n8nInternals';
import type { Item, Run } from '../run';

/** Only Agent 3 runs a tool as a node of its own, which can sleep. */
export function canSleep({ n8n, run }: Item): boolean {
	return !wouldLoseResult(n8n) && (!run.isTool || isCalledByWaitingAgent(n8n));
}

/** For an operation that is of no use without its wait. */
export function cannotWait(): HermesError {
	return new HermesError(
		'CANNOT_WAIT',
		'Nothing was asked for, because n8n 1 loses the result of a sub-workflow that waits.',
	);
}

// Kept, because the address comes from an expression, which is slow to work out.
const resumeUrls = new WeakMap<Run, string>();

export function resumeUrlOf({ n8n, run }: Item): string {
	const url =
		resumeUrls.get(run) ?? (n8n.evaluateExpression('{{ $execution.resumeUrl }}', 0) as string);
	resumeUrls.set(run, url);
	return url;
}

/** Keeps an item's results, and has the execution sleep after this node if one is still open. */
export async function keepForResume(item: Item, results: Finished[]): Promise<void> {
	const { n8n, run } = item;
	const sleeper = sleeperOf(n8n);
	sleeper.hermes ??= { results: [], isSettled: false };
	sleeper.hermes.results[n8n.getItemIndex()] = results;
	if (!results.some(({ awaits }) => awaits)) return;
	if (run.isTool) sleeper.hermes.toolCalls = [...toolCallsOf(n8n)];
	protectWaitingAgents(n8n);
	await sleepAfterNode(n8n, resumeUrlOf(item));
}

export function hasResumed(n8n: IExecuteSingleFunctions): boolean {
	return sleeperOf(n8n).hermes?.isSettled === true;
}

/** The item's final results, if this run of the node follows a wait. */
export function resumedResults(n8n: IExecuteSingleFunctions): Finished[] | undefined {
	const { hermes } = sleeperOf(n8n);
	if (!hermes?.isSettled) return undefined;
	if (hermes.toolCalls) Object.assign(toolCallsOf(n8n), hermes.toolCalls);
	return hermes.results[n8n.getItemIndex()] ?? [];
}
