// The one decision. It is pure: whatever it needs of the database, the clock or a lookup is in `Known`.
import { checkNotRejected, planStopped } from '../../../../core/approval';
import { HermesError, ruleError } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { validationError } from '../../../../core/schema';
import { callbackRefusal } from '../../platform/callbacks';
import { lookupsFor } from '../../policy/facts';
import { judge, specsOf, type Hold, type Verdict } from '../../policy/judge';
import { limitsExceeded, type Charge } from '../../policy/limits';
import { statusOf, type ApprovalRow } from '../../records/approvals/row';
import { batchIdOf } from '../../records/batches';
import { firstResultOf, type ExecutionRow } from '../../records/executions/row';
import { isSameRequest, keyReused } from '../../records/idempotency';
import type { Prepared } from '../../services/service';
import type { Configured } from '../gateway';
import { situationIn, type Known } from './whatIsKnown';
import { combinedHold, DECIDED_BEFORE, unseenHold, whyNotEnough } from './holds';
import type { Repeat } from './repeats';
import { environmentRefusal, NOT_CONFIGURED, prepare, unsupportedRoute } from './routeRegistry';

/** What is clear about an action that policy and its schema let through. */
export type Checked = {
	verdict: Verdict;
	/** An error if nothing here performs it. That is no fault of the action, so it can be approved. */
	prepared: Prepared | HermesError;
	charges: Charge[];
};

export type Decision =
	/** For a review, it is the workflow that may run it. */
	| { kind: 'run'; checked: Checked; approval?: ApprovalRow }
	/** With `again`, that approval was given without knowing of the hold, and goes back to its approvers. */
	| { kind: 'ask'; checked: Checked; hold: Hold; again?: ApprovalRow }
	/** A person has been asked already, and the answer to that request is the answer to this one. */
	| { kind: 'wait'; approval: ApprovalRow; checked?: Checked }
	/** A repeat is under another key, or none. */
	| { kind: 'replay'; execution: ExecutionRow; isRepeat: boolean }
	/** With `checked`, the action is sound, and only a pause or a missing setting is in its way. */
	| { kind: 'refuse'; error: HermesError; verdict?: Verdict; checked?: Checked };

const refuse = (error: HermesError, verdict?: Verdict): Decision => ({
	kind: 'refuse',
	error,
	verdict,
});

function blocked(
	{ content: { action, route } }: Known,
	{ rule, message: why }: Hold,
	more?: JsonObject,
): HermesError {
	const message = `Action "${action.action}" (${route}) is blocked by the gateway's rule "${rule}".`;
	return ruleError('BLOCKED_ACTION', message, { action: action.action, rule, ...more }, why);
}

/** With no result to give again, a replay is a refusal. */
function answerRepeat({ execution, match, hold }: Repeat): Decision {
	if (execution) return { kind: 'replay', execution, isRepeat: true };
	const code = match?.status === 'waiting' ? 'ALREADY_WAITING' : 'ALREADY_DONE';
	return refuse(new HermesError(code, hold.message as string, { rule: hold.rule }));
}

function whyNobodyIsAsked(gateway: Configured, { request }: Known): HermesError | undefined {
	const { callback_url } = request.followUp;
	if (request.asks === 'never') return undefined;
	// An approver would take it for a rehearsal, yet the approval would cover the real thing.
	if (request.content.action.dry_run)
		return new HermesError(
			'VALIDATION_ERROR',
			'A dry run needs no approval. Remove dry_run to ask for one.',
		);
	return callback_url ? callbackRefusal(gateway, callback_url, request.caller) : undefined;
}

/** A request that is decided elsewhere would run by itself, whatever became of the plan. */
function whyNoStep({ request, now }: Known, approval: ApprovalRow): HermesError | undefined {
	const { batch } = request.followUp;
	if (batch?.kind !== 'plan' || approval.execution_id) return undefined;
	const isOwn =
		approval.batch_id === batchIdOf(request.caller, batch.key) &&
		approval.batch_position === batch.position;
	if (isOwn || !['pending', 'approved'].includes(statusOf(approval, +now))) return undefined;
	const message = 'The same action is waiting already, so it cannot be a step of this plan.';
	return new HermesError('ALREADY_WAITING', message);
}

function wait(
	gateway: Configured,
	known: Known,
	approval: ApprovalRow,
	checked?: Checked,
): Decision {
	const refusal = whyNobodyIsAsked(gateway, known) ?? whyNoStep(known, approval);
	return refusal ? refuse(refusal, checked?.verdict) : { kind: 'wait', approval, checked };
}

function schemaFault(gateway: Configured, { content, claim }: Known): HermesError | undefined {
	const specs = specsOf(gateway, content.route, claim);
	return validationError(specs.flatMap((spec) => spec.validate(content.action.data, 'data')));
}

/** What can be decided with no facts, and so with no lookup. */
export function decideWithoutFacts(gateway: Configured, known: Known): Decision | undefined {
	const { request, earlier, keyed, approval, repeat, revoked } = known;
	const { on_approval = null } = request.followUp;
	if (revoked) return refuse(revoked);
	if (keyed && (request.asks === 'always' || (!earlier && keyed.on_approval === on_approval))) {
		// An identical request may since have changed its `on_approval` from none to "execute".
		const fits = [on_approval, on_approval ?? 'execute'].includes(keyed.on_approval);
		return fits && isSameRequest(keyed, request.content)
			? wait(gateway, known, keyed)
			: refuse(keyReused(keyed));
	}
	if (earlier) {
		const hasKey = request.key !== null && earlier.idempotency_key === request.key;
		if (hasKey && !isSameRequest(earlier, request.content)) return refuse(keyReused(earlier));
		return { kind: 'replay', execution: earlier, isRepeat: false };
	}
	if (approval instanceof HermesError) return refuse(approval);
	const wouldRun =
		request.asks === 'always' ? on_approval && !approval : approval?.status !== 'pending';
	// Before the lookups, since the first run may be what has changed the facts.
	if (wouldRun && repeat?.effect === 'replay' && !repeat.isOthers) return answerRepeat(repeat);
	if (known.isOutOfTurn) return refuse(planStopped());
	// Lookups could find nothing with faulty data, and a rule would then block the action without
	// telling the agent what to put right.
	const hasLookups = lookupsFor(gateway.config.policy, known.content.route).length > 0;
	const fault = hasLookups && schemaFault(gateway, known);
	return fault ? refuse(fault) : undefined;
}

/** Why the action itself can never run, whoever approves it. */
function faultOf(
	gateway: Configured,
	known: Known,
	verdict: Verdict,
	prepared: Prepared | HermesError,
): HermesError | undefined {
	const { request, content, handler, claim, claims } = known;
	if (verdict.effect === 'block') return verdict.fault ?? blocked(known, verdict);
	// The gateway does not run what it only reviews, so that route need not be a known one.
	const isKnown = handler ?? request.followUp.on_approval === 'report';
	if (!isKnown && specsOf(gateway, content.route, claim).length === 0)
		return unsupportedRoute(gateway, claims, request.caller, content.action);
	return (
		schemaFault(gateway, known) ??
		checkNotRejected(content.action) ??
		(prepared instanceof HermesError && prepared.code !== NOT_CONFIGURED ? prepared : undefined) ??
		environmentRefusal(request.caller, content.action, handler, prepared)
	);
}

function isAskedAnyway({ request, isPaused }: Known, { rule }: Verdict): boolean {
	const { on_approval, review } = request.followUp;
	const followsPolicy = on_approval === 'report' && review && !isPaused;
	const passes = followsPolicy && (review === 'if_held' || rule !== 'default');
	return request.asks === 'always' && !passes;
}

/** Whether a sound action waits for a person, needs one or runs. */
function decideSound(gateway: Configured, known: Known, sound: Omit<Checked, 'charges'>): Decision {
	const { request, repeat, room, answered } = known;
	const approval = known.approval as ApprovalRow | undefined;
	const { tool } = known.content.action;
	// The caller of a tool has checked, and would run, the data that it sent. It must send the edit.
	const missesEdit = tool && known.content.fingerprint !== request.content.fingerprint;
	if (approval && (approval.status === 'pending' || request.asks === 'always' || missesEdit))
		return wait(gateway, known, approval, { ...sound, charges: [] });

	if (repeat?.effect === 'block')
		return refuse(blocked(known, repeat.hold, firstResultOf(repeat.execution)), sound.verdict);
	if (
		repeat?.effect === 'replay' &&
		repeat.isOthers &&
		(request.asks !== 'always' || request.followUp.on_approval)
	)
		return answerRepeat(repeat);
	// What a person has decided on does not run a second time on the rules alone, least of all the part that they cut.
	const leansOnApproval =
		sound.verdict.effect === 'allow' || known.content.action.approval_status === 'approved';
	if (answered && request.asks === 'never' && leansOnApproval)
		return { kind: 'replay', execution: answered, isRepeat: true };
	const charges = room instanceof HermesError ? [] : room;
	const overLimit = limitsExceeded(charges);
	if (overLimit instanceof HermesError) return refuse(overLimit, sound.verdict);
	const isTightened = sound.verdict.effect === 'allow' && overLimit.length > 0;
	const verdict: Verdict = isTightened
		? { ...sound.verdict, ...overLimit[0], effect: 'approve' }
		: sound.verdict;
	const checked = { verdict, prepared: sound.prepared, charges };

	const holds = [
		repeat?.hold ?? (answered && sound.verdict.effect === 'allow' ? DECIDED_BEFORE : []),
		overLimit,
	].flat();
	const given = approval ?? known.assumesYesTo;
	const hold = given
		? approval && whyNotEnough(gateway, approval, checked)
		: (known.misnamed ?? combinedHold(sound.verdict, holds));
	// If a limit cannot read the amount and the action is held anyway, the approver can put it right.
	if (room instanceof HermesError && !(hold && room.details.missing === 'sum'))
		return refuse(room, verdict);
	if (hold && approval && tool) return { kind: 'ask', checked, hold, again: approval };
	if (hold && approval && request.asks !== 'never') return wait(gateway, known, approval, checked);
	const unseen = given && !hold && unseenHold(given, holds);
	if (unseen) return { kind: 'ask', checked, hold: unseen, again: given };
	if (hold || isAskedAnyway(known, verdict)) {
		const refusal = known.keyed ? keyReused(known.keyed) : whyNobodyIsAsked(gateway, known);
		if (refusal) return refuse(refusal, verdict);
		return { kind: 'ask', checked, hold: hold ?? { rule: 'requires_approval' } };
	}
	const isReview = request.followUp.on_approval === 'report';
	if (!isReview && checked.prepared instanceof HermesError)
		return { kind: 'refuse', error: checked.prepared, verdict, checked };
	if (!known.isPaused) return { kind: 'run', checked, approval };
	const message =
		'The gateway is paused, so nothing ran. Send the action again once it has resumed.';
	const error = new HermesError('GATEWAY_PAUSED', message, { rule: 'pause' });
	return { kind: 'refuse', error, verdict, checked };
}

export function decide(gateway: Configured, known: Known): Decision {
	const { content, facts } = known;
	const early = decideWithoutFacts(gateway, known);
	if (facts instanceof HermesError) return early ?? refuse(facts);
	if (early && early.kind !== 'refuse') return early;
	const verdict = judge(gateway, situationIn(known, facts), known.claim);
	if (early) return refuse(early.error, verdict);
	const prepared = prepare(known.handler, content.action);
	const fault = faultOf(gateway, known, verdict, prepared);
	return fault ? refuse(fault, verdict) : decideSound(gateway, known, { verdict, prepared });
}
