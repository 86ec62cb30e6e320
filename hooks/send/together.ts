// The steps of all of a run's items, put to a person as one batch or one plan.
import { randomUUID } from 'node:crypto';
import { sleep } from 'n8n-workflow';
import { BATCHES_ENDPOINT, ENDPOINTS } from '../../core/api';
import { planStopped } from '../../core/approval';
import { HermesError } from '../../core/error';
import { fieldsOf } from '../../core/json';
import { refusalOutcome, type Outcome } from '../../core/result';
import type { Ending, Job } from '../job';
import { stopsNode } from '../postReceive/output';
import type { Item, Pass } from '../run';
import { asHeld, carryOut, inOrder, send, withDecision, type Turn } from './carryOut';

/** The turns of each item that has arrived, and how they end, in the same order. */
const gatherings = new WeakMap<
	Pass,
	{ arrived: Turn[][]; endings: Promise<Map<Turn, Ending[]>> }
>();

const QUIET_MS = 200;
const CANNOT_PLAN =
	'This API cannot have a plan approved: its capabilities lack the feature "batches".';

/** An item whose expression fails never reaches a hook, so only a quiet spell shows that no more will come. */
async function allHaveArrived({ n8n, pass }: Item, arrived: Turn[][]): Promise<boolean> {
	const expected = n8n.getExecuteData().data.main?.[0]?.length ?? 1;
	for (let seen = 0; arrived.length < expected && arrived.length > seen; ) {
		seen = arrived.length;
		// An item that waits for the API's capabilities is still on its way.
		await pass.deciding(() => undefined);
		await sleep(QUIET_MS);
	}
	return arrived.length >= expected;
}

const isFiled = ([ending]: Ending[]): boolean => !!fieldsOf(ending?.outcome.result).batch_url;

/** If this request is lost, the gateway shows a batch by itself, and lets a plan expire. */
async function close(turn: Turn, key: string, steps?: number): Promise<void> {
	const path = `${BATCHES_ENDPOINT}/${key}/close`;
	const body = JSON.stringify({ steps });
	await send(turn, { method: 'POST', path, endpoint: '', body, isRepeatable: true });
}

async function runBatch(turns: Turn[]): Promise<Ending[][]> {
	const key = randomUUID();
	const endings = await Promise.all(
		turns.map(
			async (turn, position) => await inOrder({ ...turn, batch: { key, kind: 'batch', position } }),
		),
	);
	if (endings.some(isFiled)) await close(turns[0], key);
	return endings;
}

async function refuse(turn: Turn, outcome: Outcome): Promise<Ending[]> {
	const { action, draft, isRead } = turn.step.decision;
	return await carryOut(withDecision(turn, { kind: 'refused', action, draft, isRead, outcome }));
}

async function stop(turn: Turn, cause: string): Promise<Ending[]> {
	return await refuse(turn, refusalOutcome(planStopped(cause)));
}

const blame = ({ step }: Turn, { error }: Outcome): string =>
	`${step.place} of its plan did not complete. ${error?.message ?? ''}`.trim();

/** What the step would come to, found out without running it. */
async function rehearse(turn: Turn): Promise<Outcome> {
	const { decision } = turn.step;
	if ('outcome' in decision) return decision.outcome;
	if (decision.kind === 'ask' || decision.needsApproval) return { status: 'approval_required' };
	const path = ENDPOINTS.dryRun;
	const body = { ...fieldsOf(decision.request.body), dry_run: true };
	const trial = { method: 'POST', path, endpoint: path, body, isRepeatable: true } as const;
	const { outcome } = await send(turn, trial);
	return outcome.approval_required && !outcome.error ? { status: 'approval_required' } : outcome;
}

/** Nothing runs unless every step could. Once one step needs a person, all that are left wait with it. */
async function runPlan(turns: Turn[]): Promise<Ending[][]> {
	const stopAllBut = async (faulty: Turn, outcome: Outcome): Promise<Ending[][]> =>
		await Promise.all(
			turns.map(async (turn) =>
				turn === faulty ? await refuse(turn, outcome) : await stop(turn, blame(faulty, outcome)),
			),
		);
	let isHeld = false;
	for (const turn of turns) {
		const outcome = await rehearse(turn);
		if (outcome.status === 'approval_required') isHeld = true;
		else if (outcome.error) return await stopAllBut(turn, outcome);
	}
	if (isHeld && !turns[0].job.canGroup) {
		const unsupported = new HermesError('UNSUPPORTED_FEATURE', CANNOT_PLAN);
		return await stopAllBut(turns[0], refusalOutcome(unsupported));
	}

	const key = randomUUID();
	const isTrial = turns.every(({ step }) => step.decision.action?.dry_run);
	const endings: Ending[][] = [];
	let cause = '';
	for (const [position, turn] of turns.entries()) {
		const batch = { key, kind: 'plan', position };
		const next = { ...((isHeld && asHeld(turn, 'plan')) || turn), batch };
		const ended = await (cause ? stop(turn, cause) : carryOut(next));
		endings.push(ended);
		isHeld ||= isFiled(ended);
		const { outcome } = ended[0];
		const hasRun = outcome.status === 'completed' && !turn.step.decision.action?.dry_run;
		if (!cause && !isFiled(ended) && (isTrial ? outcome.error : !hasRun))
			cause = blame(turn, outcome);
	}
	const filed = endings.filter(isFiled).length;
	if (filed > 0) await close(turns[0], key, cause ? 0 : filed);
	return await Promise.all(
		endings.map(async (ended, at) =>
			cause && isFiled(ended) ? await stop(turns[at], cause) : ended,
		),
	);
}

async function runAll({ item, asking }: Job, arrived: Turn[][]): Promise<Map<Turn, Ending[]>> {
	const isWhole = await allHaveArrived(item, arrived);
	const turns = arrived.flat();
	const unread = async (turn: Turn): Promise<Ending[]> =>
		await stop(turn, 'another item of its plan could not be read.');
	const endings =
		asking.grouping === 'batch'
			? await runBatch(turns)
			: await (isWhole ? runPlan(turns) : Promise.all(turns.map(unread)));
	item.pass.isHalted ||= endings.flat().some(({ outcome }) => stopsNode(item.run, outcome));
	return new Map(turns.map((turn, at) => [turn, endings[at]]));
}

/** How one item's steps end, once those of every item have been run as a batch or a plan. */
export function together(job: Job, own: Turn[]): Array<Promise<Ending[]>> {
	const earlier = gatherings.get(job.item.pass);
	const arrived = earlier?.arrived ?? [];
	arrived.push(own);
	const endings = earlier?.endings ?? runAll(job, arrived);
	gatherings.set(job.item.pass, { arrived, endings });
	return own.map(
		async (turn) =>
			(await endings).get(turn) ??
			(await stop(turn, 'it reached the node after the others had been sent.')),
	);
}
