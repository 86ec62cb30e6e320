import {
	NodeOperationError,
	type IExecuteSingleFunctions,
	type INodeExecutionData,
} from 'n8n-workflow';
import { mayCarryOut } from '../../core/api';
import { isObject } from '../../core/json';
import type { HermesResult, ResultStatus } from '../../core/result';
import { errorOutputItem } from '../n8nInternals';
import type { Plan } from '../plan';
import type { Finished } from '../results';
import { explain } from './remedies';

const MOST_NAMED = 10;

export function stopsNode(
	{ run: { node, isTool }, isReport }: Plan,
	result: HermesResult,
): boolean {
	const continues = node.onError ? node.onError !== 'stopWorkflow' : node.continueOnFail;
	// A tool's thrown error reaches the model as an empty string, so a tool never throws.
	if (continues || isTool || isReport) return false;
	return result.status === 'failed' || result.status === 'unknown';
}

function named(heading: string, results: Finished[]): string[] {
	if (results.length === 0) return [];
	const names = results
		.slice(0, MOST_NAMED)
		.map(({ place, result }) => `${result.action} (${place})`);
	const more = results.length - names.length;
	return [`${heading}: ${names.join('; ')}${more > 0 ? `; and ${more} more` : ''}.`];
}

/** A node that stops gives no output, so its error must tell what the other actions came to. */
function whatElseHappened({ endpoint }: Plan, others: Finished[]): string[] {
	const having = (status: ResultStatus): Finished[] =>
		others.filter(({ result, place }) => place && result.action && result.status === status);
	const waiting = others.filter(
		({ result }) => result.approval_required && isObject(result.result) && result.result.review_url,
	);
	return [
		...(mayCarryOut(endpoint) ? named('Already done', having('completed')) : []),
		...named('Not known whether done', having('unknown')),
		...named('Still waiting for approval', waiting),
	];
}

export function stopError(
	context: IExecuteSingleFunctions,
	plan: Plan,
	failed: Finished,
	all: Finished[],
): NodeOperationError {
	const itemIndex = context.getItemIndex();
	const { result, place = `item ${itemIndex}` } = failed;
	const { title, remedy } = explain(result, plan.isFromFields === true);
	const others = whatElseHappened(
		plan,
		all.filter((one) => one.place !== failed.place),
	);
	// n8n replaces a message that names a network error, so the cause goes in the description.
	const description = plan.run.redact([result.error?.message, remedy, ...others].join(' '));
	const entry = place.replace(/^item \d+(, )?/, '');
	return new NodeOperationError(
		plan.run.node,
		`${result.error?.code}: ${title}${entry && ` (${entry})`} [item ${itemIndex}]`,
		{
			description: description.replace(/</g, '&lt;'),
			itemIndex,
		},
	);
}

/** Applies the node's On Error setting to a result that does not stop it. */
export function toItem(
	context: IExecuteSingleFunctions,
	{ run, isReport }: Plan,
	result: HermesResult,
): INodeExecutionData {
	const isForErrorOutput =
		!result.success && run.node.onError === 'continueErrorOutput' && !run.isTool && !isReport;
	return isForErrorOutput
		? errorOutputItem(context, result)
		: { json: result, pairedItem: { item: context.getItemIndex() } };
}
