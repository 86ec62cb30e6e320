import { NodeOperationError, type INodeExecutionData } from 'n8n-workflow';
import { mayCarryOut } from '../../core/api';
import { NOT_DONE } from '../../core/events';
import { cutForModel } from '../../core/forModel';
import { fieldsOf, type JsonObject } from '../../core/json';
import { repeatNote } from '../../core/repeats';
import type { Outcome, ResultStatus } from '../../core/result';
import type { Ending, Job } from '../job';
import { errorOutputItem, sleeperOf, type Finished } from '../n8nInternals';
import type { Pass, Run } from '../run';
import { keepForResume, resumedResults } from '../waiting/sleep';
import { explain } from './remedies';
import { makeResult } from './result';

const MOST_NAMED = 10;

/** The results of each item of a pass that has got as far as sending. */
const resultsOfPass = new WeakMap<Pass, Array<Promise<Finished[]>>>();

/** Report Not Done's failure is the workflow's own report, which must reach the workflow's end. */
function isReport({ node }: Run, { error }: Outcome): boolean {
	return node.parameters.operation === 'reportNotDone' && error?.code === NOT_DONE;
}

export function stopsNode(run: Run, outcome: Outcome): boolean {
	const isFailure = outcome.status === 'failed' || outcome.status === 'unknown';
	return isFailure && run.stopsOnFailure && !isReport(run, outcome);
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
function whatElseHappened({ endpoint }: Job, others: Finished[]): string[] {
	const having = (status: ResultStatus): Finished[] =>
		others.filter(({ result, place }) => place && result.action && result.status === status);
	const waiting = others.filter(
		({ result }) => result.approval_required && fieldsOf(result.result).review_url,
	);
	return [
		...(mayCarryOut(endpoint) ? named('Already done', having('completed')) : []),
		...named('Not known whether done', having('unknown')),
		...named('Still waiting for approval', waiting),
	];
}

async function stopError(job: Job, failed: Finished): Promise<NodeOperationError> {
	const { n8n, run, pass } = job.item;
	const itemIndex = n8n.getItemIndex();
	const kept = sleeperOf(n8n).hermes;
	const all = kept?.isSettled ? kept.results : await Promise.all(resultsOfPass.get(pass) ?? []);
	const others = all.flat().filter((one) => one && one.place !== failed.place);
	const { result, place = `item ${itemIndex}` } = failed;
	const { title, remedy } = explain(result, job.isFromFields);
	// n8n replaces a message that names a network error, so the cause goes in the description.
	const description = [result.error?.message, remedy, ...whatElseHappened(job, others)].join(' ');
	const entry = place.replace(/^item \d+(, )?/, '');
	return new NodeOperationError(
		run.node,
		`${result.error?.code}: ${title}${entry && ` (${entry})`} [item ${itemIndex}]`,
		{ description: run.redact(description).replace(/</g, '&lt;'), itemIndex },
	);
}

function toItem({ item: { n8n, run, options } }: Job, finished: Finished): INodeExecutionData {
	const { result, rawResponse, input, warnings } = finished;
	const note = run.isTool && result.replayed ? repeatNote(result) : undefined;
	const chatInput = result.error?.message ?? note;
	const whole = run.redact({
		...result,
		...(note && { note }),
		// The workflow acts on each yes, so a decision that two items share is a yes only for the first.
		...(run.isReview && { approved: result.status === 'completed' && !result.replayed }),
		// The one field of a declined review that n8n passes on to the agent.
		...(run.isHumanReview && chatInput && { chatInput }),
		...(warnings?.length && { warnings }),
		...(options.includeRawResponse && { raw_response: rawResponse ?? null }),
		...(input && { input }),
	});
	// The list of routes stands in for a list of tools, and a model needs all of it.
	const isForModel = run.isTool && result.error?.code !== 'NO_ACTION_FOUND';
	const json = isForModel ? cutForModel(whole as JsonObject) : whole;
	const hasErrorOutput = run.node.onError === 'continueErrorOutput' && !run.isTool;
	return hasErrorOutput && !result.success && !isReport(run, result)
		? errorOutputItem(n8n, whole)
		: { json, pairedItem: { item: n8n.getItemIndex() } };
}

async function freshResults(job: Job, endings: Promise<Ending[]>): Promise<Finished[]> {
	const { run, pass } = job.item;
	const making = endings.then((all) => all.map((ending) => makeResult(job, ending)));
	const ofPass = resultsOfPass.get(pass) ?? [];
	ofPass.push(making);
	resultsOfPass.set(pass, ofPass);
	const results = await making;
	if (job.asking.resumeUrl && !pass.isHalted) await keepForResume(job.item, run.redact(results));
	return results;
}

/** Turns how an item's steps end into its output, under the node's On Error setting. */
export async function output(job: Job, endings: Promise<Ending[]>): Promise<INodeExecutionData[]> {
	const results = resumedResults(job.item.n8n) ?? (await freshResults(job, endings));
	const failed = results.find(({ result }) => stopsNode(job.item.run, result));
	if (failed) throw await stopError(job, failed);
	return results.map((finished) => toItem(job, finished));
}
