import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { won, type Transaction } from '../../platform/database/database';
import { withFacts, type Facts } from '../../policy/facts';
import { indexesOn } from '../../policy/indexes';
import type { Charge } from '../../policy/limits';
import { whyHeld } from '../../records/approvals/present';
import { receiptOf } from '../../records/approvals/row';
import { spendApproval } from '../../records/approvals/afterApproval';
import { auditRequest } from '../../records/audit/entries';
import { noteRefusedHost } from '../../records/callbackHosts';
import type { ExecutionRow } from '../../records/executions/row';
import { runningLease, startExecution, type Basis } from '../../records/executions/transitions';
import { chargeLimits } from '../../records/limitUsage';
import { keyRowsOf, storeKeys } from '../../records/repeatKeys';
import { takeTurns } from '../../records/turns';
import type { Prepared } from '../../services/service';
import { askAgain, fileRequest, joinRequest } from '../approvals/fileRequest';
import type { Gateway } from '../gateway';
import type { Decision } from './decide';
import type { Known } from './whatIsKnown';
import type { Reserved } from './perform';
import { reviewOf } from './read';
import { refuse, replay, whyNotRun, type Reply } from './reply';
import { destinationOf, onlyReads } from './routeRegistry';

/** Puts the attempt on disk, where it counts for repeats and limits. `ruling` is for the audit log. */
export async function startRun(
	tx: Transaction,
	gateway: Gateway,
	{ request, content, facts, turns, claim }: Known,
	given: Omit<Basis, 'fingerprint'>,
	charges: Charge[],
	ruling: JsonObject,
): Promise<ExecutionRow> {
	const basis = { fingerprint: request.content.fingerprint, ...given };
	const execution = won(
		await startExecution(tx, request.caller, content.action, basis, facts as Facts, ruling),
	);
	const indexes = indexesOn(gateway, content.route).filter(({ kind }) => kind !== 'known');
	if (indexes.length > 0 && !onlyReads(gateway, content.action, claim))
		await storeKeys(tx, keyRowsOf(indexes, execution, content));
	if (turns?.length) await takeTurns(tx, turns, execution.id);
	await chargeLimits(tx, charges, execution.id);
	return execution;
}

async function reserve(
	tx: Transaction,
	gateway: Gateway,
	known: Known,
	{ approval, checked: { verdict, charges } }: Extract<Decision, { kind: 'run' }>,
	prepared: Prepared,
): Promise<Reserved> {
	// A repeat can hold what the rules allow, and so can a limit that has room again by now.
	const wasHeld = approval && verdict.effect === 'allow' && approval.rule !== 'requires_approval';
	const basis = {
		approval_id: approval?.id ?? null,
		approval: approval ? JSON.stringify(receiptOf(approval)) : null,
		rule: wasHeld ? approval.rule : verdict.rule,
		can_settle: prepared.settle ? 1 : 0,
		destination: destinationOf(prepared),
	} as const;
	const execution = await startRun(tx, gateway, known, basis, charges, { effect: verdict.effect });
	if (approval) won(await spendApproval(tx, gateway, approval, execution));
	return { execution, prepared, grant: runningLease(execution) };
}

function recordRefusal(
	tx: Transaction,
	{ request, approval, facts }: Known,
	decision: Exclude<Decision, { kind: 'replay' }>,
	error: HermesError,
): Reply {
	const { action } = request.content;
	const verdict = decision.kind === 'refuse' ? decision.verdict : decision.checked?.verdict;
	auditRequest(
		tx,
		'action.refused',
		request.caller,
		withFacts(action, facts instanceof HermesError ? {} : facts),
		{
			code: error.code,
			effect: verdict?.effect,
			rule: error.details.rule ?? verdict?.rule,
			review: reviewOf(request.followUp),
		},
		approval instanceof HermesError ? textOf(approval.details.approval_id) : approval?.id,
	);
	return refuse(action, error);
}

/** Writes a decision down. Gives the answer to the request, or else the execution to perform. */
export async function record(
	tx: Transaction,
	gateway: Gateway,
	judged: Known,
	decision: Decision,
): Promise<Reply | Reserved> {
	// The rules have read the true facts. What is kept of them has no secret.
	const known =
		judged.facts instanceof HermesError
			? judged
			: { ...judged, facts: gateway.redact(judged.facts) };
	const { caller, content, asks } = known.request;
	if (decision.kind === 'replay') {
		const facts = { repeat: decision.isRepeat || undefined };
		auditRequest(tx, 'action.replayed', caller, content.action, facts, decision.execution.id);
		return replay(decision.execution, decision.isRepeat, caller.name);
	}
	if (decision.kind === 'run' && !(decision.checked.prepared instanceof HermesError))
		return reserve(tx, gateway, known, decision, decision.checked.prepared);
	if (
		decision.kind === 'refuse' &&
		decision.error.code === 'CALLBACK_NOT_ALLOWED' &&
		decision.error.details.host
	)
		await noteRefusedHost(tx, caller, known.request.followUp.callback_url ?? '');
	const reopened =
		decision.kind === 'ask' &&
		decision.again &&
		(await askAgain(tx, gateway, decision.again, decision.hold));
	if (reopened) {
		const reply =
			asks === 'never'
				? refuse(content.action, whyHeld(gateway, reopened) as HermesError)
				: await joinRequest(tx, gateway, known.request, reopened);
		return { ...reply, wasReopened: true };
	}
	if (
		decision.kind === 'refuse' ||
		(decision.kind !== 'run' && asks === 'never') ||
		(decision.kind === 'ask' && decision.again)
	)
		return recordRefusal(tx, known, decision, whyNotRun(gateway, known, decision));
	if (decision.kind === 'wait') return joinRequest(tx, gateway, known.request, decision.approval);
	const filed = await fileRequest(tx, gateway, known, decision);
	return filed instanceof HermesError ? recordRefusal(tx, known, decision, filed) : filed;
}
