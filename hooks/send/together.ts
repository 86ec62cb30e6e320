import { randomUUID } from 'node:crypto';
import { sleep, type IExecuteSingleFunctions } from 'n8n-workflow';
import type { HermesAction } from '../../core/action';
import { BATCHES_ENDPOINT, ENDPOINTS } from '../../core/api';
import { approvalRequired, planStopped } from '../../core/approval';
import { HermesError } from '../../core/error';
import { isObject, type JsonObject } from '../../core/json';
import { refusalOutcome, type Outcome } from '../../core/result';
import type { Finished } from '../results';
import type { Pass } from '../run';
import { finish, inTurn, judged, placeOf, senderFor, withChoices, type Slot } from './finish';
import { stopsNode } from './output';

/** The steps of all of a run's items, and later their results in the same order. */
export type Gathering = { slots: Slot[]; items: number; results?: Promise<Finished[][]> };

const QUIET_MS = 200;

/** An item whose expression fails never reaches a hook, so only a quiet spell shows that no more will come. */
async function allHaveArrived(
	context: IExecuteSingleFunctions,
	gathering: Gathering,
): Promise<boolean> {
	const expected = context.getExecuteData().data.main?.[0]?.length ?? 1;
	const pause = Number(context.getNodeParameter('requestOptions.batching.batch.batchInterval', 0));
	for (
		let seen = 0;
		gathering.items < expected && gathering.items > seen;
		await sleep(QUIET_MS + pause)
	)
		seen = gathering.items;
	return gathering.items >= expected;
}

const isFiled = ([{ result } = {} as Finished]: Finished[]): boolean =>
	isObject(result?.result) && !!result.result.batch_url;

async function close(slot: Slot, key: string, steps?: number): Promise<void> {
	const path = `${BATCHES_ENDPOINT}/${key}/close`;
	// If this does not arrive, the gateway shows a batch by itself, and lets a plan expire.
	await senderFor(slot)({
		method: 'POST',
		path,
		endpoint: '',
		body: JSON.stringify({ steps }),
		isRepeatable: true,
	});
}

async function runBatch(pass: Pass, slots: Slot[]): Promise<Finished[][]> {
	const key = randomUUID();
	for (const [position, slot] of slots.entries())
		(await judged(slot)).batch = { key, kind: 'batch', position };
	const results = await Promise.all(slots.map(async (slot) => await inTurn(pass, slot)));
	if (results.some(isFiled)) await close(slots[0], key);
	return results;
}

function withOutcome(slot: Slot, outcome: Outcome): Slot {
	const step = slot.plan.steps[slot.index];
	slot.plan.steps[slot.index] = { ...step, request: undefined, reconsider: undefined, outcome };
	return slot;
}

async function stopped(slot: Slot, cause: string): Promise<Finished[]> {
	return await finish(withOutcome(slot, refusalOutcome(planStopped(cause))));
}

const blame = (slot: Slot, error: Outcome['error']): string =>
	`${placeOf(slot)} of its plan did not complete. ${error?.message ?? ''}`.trim();

/** What the step would come to, found out without running it. */
async function rehearse(slot: Slot): Promise<Outcome> {
	const step = await judged(slot);
	const { outcome, request, approvalRule } = step;
	if (outcome || approvalRule || slot.plan.asking?.on_approval === 'report')
		return outcome ?? { status: 'approval_required' };
	const path = ENDPOINTS.dryRun;
	const trial = {
		method: 'POST',
		path,
		endpoint: path,
		body: { ...(request?.body as JsonObject), dry_run: true },
		isRepeatable: true,
	} as const;
	const tried = (await senderFor(slot)(withChoices(slot.plan, step, trial))).outcome;
	return tried.approval_required && !tried.error ? { status: 'approval_required' } : tried;
}

/** Nothing runs unless every step could. Once one step needs a person, all that are left wait with it. */
async function runPlan(slots: Slot[]): Promise<Finished[][]> {
	const stopAllBut = async (faulty: Slot, outcome: Outcome): Promise<Finished[][]> =>
		await Promise.all(
			slots.map(async (slot) =>
				slot === faulty
					? await finish(withOutcome(slot, outcome))
					: await stopped(slot, blame(faulty, outcome.error)),
			),
		);
	let isHeld = false;
	for (const slot of slots) {
		const outcome = await rehearse(slot);
		if (outcome.status === 'approval_required') isHeld = true;
		else if (outcome.error) return await stopAllBut(slot, outcome);
	}
	if (isHeld && !slots[0].plan.run.features?.batches)
		return await stopAllBut(
			slots[0],
			refusalOutcome(
				new HermesError(
					'UNSUPPORTED_FEATURE',
					'This API cannot have a plan approved: its capabilities lack the feature "batches".',
				),
			),
		);

	const key = randomUUID();
	const isTrial = slots.every(({ plan, index }) => plan.steps[index].action?.dry_run);
	const results: Finished[][] = [];
	let cause = '';
	for (const [position, slot] of slots.entries()) {
		const step = Object.assign(slot.plan.steps[slot.index], {
			batch: { key, kind: 'plan', position },
		});
		const joinsIn =
			isHeld &&
			!step.outcome &&
			slot.plan.asking?.on_approval === 'execute' &&
			!step.action?.dry_run;
		if (joinsIn)
			withOutcome(slot, refusalOutcome(approvalRequired(step.action as HermesAction, 'plan')));
		const finished = await (cause ? stopped(slot, cause) : finish(slot));
		results.push(finished);
		isHeld ||= isFiled(finished);
		const { status, error } = finished[0].result;
		if (!cause && !isFiled(finished) && status !== (isTrial ? 'dry_run' : 'completed'))
			cause = blame(slot, error);
	}
	const filed = results.filter(isFiled).length;
	if (filed > 0) await close(slots[0], key, cause ? 0 : filed);
	return await Promise.all(
		results.map(async (finished, at) =>
			cause && isFiled(finished) ? await stopped(slots[at], cause) : finished,
		),
	);
}

async function runAll(
	context: IExecuteSingleFunctions,
	pass: Pass,
	gathering: Gathering,
): Promise<Finished[][]> {
	const isWhole = await allHaveArrived(context, gathering);
	const slots = [...gathering.slots];
	if (slots[0].plan.review === 'batch') return await runBatch(pass, slots);
	const results = isWhole
		? await runPlan(slots)
		: await Promise.all(
				slots.map(
					async (slot) => await stopped(slot, 'another item of its plan could not be read.'),
				),
			);
	pass.isHalted = results.flat().some(({ result }) => stopsNode(slots[0].plan, result));
	return results;
}

/** The results of one item's steps, once those of every item have been run as a batch or a plan. */
export function together(
	context: IExecuteSingleFunctions,
	pass: Pass,
	own: Slot[],
): Array<Promise<Finished[]>> {
	const gathering = (pass.gathering ??= { slots: [], items: 0 });
	const start = gathering.slots.push(...own) - own.length;
	gathering.items++;
	const results = (gathering.results ??= runAll(context, pass, gathering));
	return own.map(
		async (slot, index) =>
			(await results)[start + index] ??
			(await stopped(slot, 'it reached the node after the others had been sent.')),
	);
}
