// One action's way through the gateway: read (at the door), gather, decide, record, perform.
import { monotonic } from '../../platform/clock';
import type { Transaction } from '../../platform/database/database';
import { lookupsFor } from '../../policy/facts';
import { isOvertaken, turnsNow } from '../../records/turns';
import { expireEarlierTests } from '../approvals/expire';
import type { Gateway } from '../gateway';
import { decide, decideWithoutFacts, type Decision } from './decide';
import { findEarlier, gather } from './gather';
import type { Known } from './whatIsKnown';
import { firstRecords, lookUp, type LookedUp } from './lookUp';
import { perform, type Reserved } from './perform';
import type { ActionRequest } from './read';
import { record } from './record';
import { readPastFor } from './repeats';
import { factsOutdated, reserved, type Reply } from './reply';
import { onlyReads } from './routeRegistry';
import { inLine, LONGEST_WAIT_MS } from './turns';

/** Another action has started on a looked-up record since, so the facts may be out of date. */
export const OVERTAKEN = Symbol('overtaken');

/**
 * Lookups come before `work`, since no transaction may wait for one. There are none for an action that
 * will not be judged. One that `mayRun` and writes has its turn on the records until `work` ends.
 */
export async function withLookups<T>(
	gateway: Gateway,
	request: ActionRequest,
	mayRun: boolean,
	work: (lookedUp?: LookedUp) => Promise<T | typeof OVERTAKEN>,
): Promise<T> {
	const { caller, content } = request;
	await readPastFor(gateway, request);
	const hasLookups = lookupsFor(gateway.config.policy, content.route).length > 0;
	const known = hasLookups && (await gather(gateway.db, gateway, request));
	if (!known || decideWithoutFacts(gateway, known)) return work() as Promise<T>;
	const writes = mayRun && !onlyReads(gateway, content.action, known.claim);
	const deadline = writes ? monotonic() + LONGEST_WAIT_MS : undefined;
	return inLine(writes ? firstRecords(gateway, caller, known.content) : [], async () => {
		for (;;) {
			const result = await work(await lookUp(gateway, caller, known.content, deadline));
			if (result !== OVERTAKEN) return result;
		}
	});
}

/** What would become of the request now. Nothing is recorded. */
export function decideOnly(gateway: Gateway, request: ActionRequest): Promise<[Known, Decision]> {
	return withLookups(gateway, request, false, async (lookedUp) => {
		const known = await gather(gateway.db, gateway, request, lookedUp);
		return [known, decide(gateway, known)];
	});
}

async function decideAndRecord(
	tx: Transaction,
	gateway: Gateway,
	known: Known,
): Promise<Reply | Reserved> {
	const decision = decide(gateway, known);
	// A copy of this request that started meanwhile may be what used up its approval or its room in a limit.
	const isStopped = ['ask', 'refuse'].includes(decision.kind) && !known.earlier;
	const earlier = isStopped && (await findEarlier(tx, known.request));
	return record(tx, gateway, known, earlier ? decide(gateway, { ...known, earlier }) : decision);
}

/** Runs an action at most once, puts it to a person, or refuses it. */
export async function submit(gateway: Gateway, request: ActionRequest): Promise<Reply> {
	const { db } = gateway;
	await expireEarlierTests(gateway, request);
	const mayRun = request.asks !== 'always';
	const transaction = mayRun ? db.sharedTransaction : db.transaction;
	return withLookups<Reply>(gateway, request, mayRun, async (lookedUp) => {
		const recorded = await transaction(async (tx) => {
			if (lookedUp && (await isOvertaken(tx, lookedUp.turns))) return OVERTAKEN;
			if (request.turns && (await isOvertaken(tx, request.turns)))
				return factsOutdated(request, await turnsNow(tx, request.turns));
			return decideAndRecord(tx, gateway, await gather(tx, gateway, request, lookedUp));
		});
		if (recorded === OVERTAKEN || 'result' in recorded) return recorded;
		if (request.content.action.tool) return reserved(recorded.execution);
		return { result: await perform(gateway, recorded), approvalId: recorded.execution.approval_id };
	});
}
