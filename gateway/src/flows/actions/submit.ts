// One action's way through the gateway: read (at the door), gather, decide, record, perform.
import type { Transaction } from '../../platform/database/database';
import { lookupsFor } from '../../policy/facts';
import { expireEarlierTests } from '../approvals/expire';
import type { Gateway } from '../gateway';
import { decide, decideWithoutFacts, type Decision } from './decide';
import { findEarlier, gather, type Known } from './gather';
import { lookUp, type LookedUp } from './lookUp';
import { perform, type Reserved } from './perform';
import type { ActionRequest } from './read';
import { record } from './record';
import type { Reply } from './reply';

/** Lookups come first, since no transaction may wait for one. There are none for an action that will not be judged. */
export async function lookUpFor(
	gateway: Gateway,
	request: ActionRequest,
): Promise<LookedUp | undefined> {
	if (lookupsFor(gateway.config.policy, request.content.route).length === 0) return undefined;
	const known = await gather(gateway.db, gateway, request);
	if (decideWithoutFacts(gateway, known)) return undefined;
	return lookUp(gateway, request.caller, known.content);
}

/** What would become of the request now. Nothing is recorded. */
export async function decideOnly(
	gateway: Gateway,
	request: ActionRequest,
): Promise<[Known, Decision]> {
	const known = await gather(gateway.db, gateway, request, await lookUpFor(gateway, request));
	return [known, decide(gateway, known)];
}

export async function decideAndRecord(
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
	const lookedUp = await lookUpFor(gateway, request);
	const transaction = request.asks === 'always' ? db.transaction : db.sharedTransaction;
	const recorded = await transaction(async (tx) =>
		decideAndRecord(tx, gateway, await gather(tx, gateway, request, lookedUp)),
	);
	if ('result' in recorded) return recorded;
	return { result: await perform(gateway, recorded), approvalId: recorded.execution.approval_id };
}
