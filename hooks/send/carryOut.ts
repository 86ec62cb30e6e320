import { ENDPOINTS } from '../../core/api';
import { HermesError } from '../../core/error';
import { fieldsOf, isObject, textOf, type JsonObject } from '../../core/json';
import { refusalOutcome } from '../../core/result';
import { addQuery } from '../../core/url';
import type { Answer, ApiRequest, Decision, Ending, Job, Step } from '../job';
import { stopsNode } from '../postReceive/output';
import type { Run } from '../run';
import { sendRequest, type Transport } from './request';

/** One step, with all that is needed to send it. `batch` is its place in a batch or a plan. */
export type Turn = { job: Job; step: Step; transport: Transport; batch?: JsonObject };

const PAGE = 200;

/** The steps that Retry On Fail must not send again, by their generated key. */
const doneIn = new WeakMap<Run, Map<string, Ending[]>>();

export async function send(turn: Turn, request: ApiRequest): Promise<Answer> {
	const { job, step, transport, batch } = turn;
	const joinsGroup = job.canGroup && batch && fieldsOf(request.body).on_approval;
	const body = joinsGroup ? { ...fieldsOf(request.body), batch } : request.body;
	const isRepeatable = request.isRepeatable || step.suppliedKey !== '';
	return await sendRequest(job.item, transport, { ...request, body, isRepeatable }, step.ids);
}

export function withDecision(turn: Turn, decision: Decision): Turn {
	return { ...turn, step: { ...turn.step, decision } };
}

/** The turn that asks a person in place of sending, if the node is set to ask. */
export function asHeld(turn: Turn, rule: string): Turn | undefined {
	const next = turn.step.decision.kind === 'send' ? turn.step.decision.ifHeld : undefined;
	return next && withDecision(turn, next.kind === 'ask' ? { ...next, rule } : next);
}

/** One answer for each record of a list, or the failure that ended the reading. */
async function readPages(turn: Turn, request: ApiRequest, most: number): Promise<Answer[]> {
	const records: Answer[] = [];
	let cursor = '';
	do {
		const query = { limit: Math.min(PAGE, most - records.length), cursor: cursor || undefined };
		const path = addQuery(request.path, query);
		if (path instanceof HermesError) return [{ outcome: refusalOutcome(path) }];
		const answer = await send(turn, { ...request, path });
		const page = answer.outcome.result;
		if (answer.outcome.error || !isObject(page) || !Array.isArray(page.data)) return [answer];
		for (const result of page.data) records.push({ outcome: { status: 'completed', result } });
		cursor = page.data.length > 0 ? textOf(page.next_cursor) : '';
	} while (cursor && records.length < most);
	return records;
}

async function follow(turn: Turn): Promise<Ending[]> {
	const { step } = turn;
	const { decision } = step;
	if ('outcome' in decision) return [{ step, outcome: decision.outcome }];
	const { request } = decision;
	if (request.mostRecords)
		return (await readPages(turn, request, request.mostRecords)).map((one) => ({ ...one, step }));
	const answer = await send(turn, request);
	const { status, error } = answer.outcome;
	const held = status === 'approval_required' && asHeld(turn, textOf(error?.details.rule));
	return held ? await follow(held) : [{ ...answer, step }];
}

function changesThings(decision: Decision): boolean {
	const { method, endpoint } = 'request' in decision ? decision.request : ({} as ApiRequest);
	return method !== 'GET' && endpoint !== ENDPOINTS.dryRun && !decision.isRead;
}

/** A list of MCP calls that was refused in part has had an effect too. */
function mayHaveRun({ outcome: { status, error } }: Ending): boolean {
	return status === 'completed' || status === 'unknown' || !!error?.details.succeeded;
}

/** Does what was decided, unless an earlier try of this run may have done it. */
export async function carryOut(turn: Turn): Promise<Ending[]> {
	const { job, step } = turn;
	if (!changesThings(step.decision)) return await follow(turn);
	const done = doneIn.get(job.item.run) ?? new Map<string, Ending[]>();
	doneIn.set(job.item.run, done);
	const endings = done.get(step.generatedKey) ?? (await follow(turn));
	if (mayHaveRun(endings[0])) done.set(step.generatedKey, endings);
	return endings;
}

/** Gives nothing if an earlier step has stopped the node. */
export async function inOrder(turn: Turn): Promise<Ending[]> {
	const { run, pass } = turn.job.item;
	return await pass.sending(async () => {
		if (pass.isHalted) return [];
		const endings = await carryOut(turn);
		pass.isHalted ||= endings.some(({ outcome }) => stopsNode(run, outcome));
		return endings;
	});
}
