import type { HermesAction } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { buildResult } from '../../../../core/result';
import { checkCallbackUrl } from '../../platform/callbacks';
import { currentDate } from '../../platform/clock';
import { asRefusal, won, type Transaction } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import type { RepeatRule } from '../../policy/repeats';
import { approvalResult, waitingResult, whyHeld } from '../../records/approvals/present';
import { findApprovalByKey, findWaitingTwin, getApproval } from '../../records/approvals/read';
import { statusOf, type ApprovalRow } from '../../records/approvals/row';
import { keepBeyondTest, runOnApproval } from '../../records/approvals/upkeep';
import { auditRequest } from '../../records/audit/entries';
import { batchIdOf } from '../../records/batches';
import { findExecutionByKey } from '../../records/executions/read';
import { keyReused, sameAction } from '../../records/idempotency';
import { addWaiter, wakeWaiters } from '../../records/waits';
import { auditRefusal } from './assess';
import { replay, type Earlier } from './execute';
import { expireEarlierTests, expireIfMoved } from '../approvals/expire';
import { fileRequest, type FollowUp } from './fileRequest';
import type { Gateway } from '../gateway';
import { findRepeat, lockTwins, repeatRulesOn } from './history';
import { researchedTransaction } from './lookUp';
import { refuse, type Reply } from './reply';
import type { Occasion } from './weigh';

/** The approval or execution that the request's idempotency key already stands for. */
async function findByKey(
	tx: Transaction,
	caller: Caller,
	action: HermesAction,
	{ on_approval }: FollowUp,
): Promise<ApprovalRow | Earlier | undefined> {
	const approval = sameAction(await findApprovalByKey(tx, caller, action), action);
	// An identical request may since have changed its `on_approval` from none to "execute".
	const fits =
		approval?.on_approval === (on_approval ?? null) ||
		(!on_approval && approval?.on_approval === 'execute');
	if (approval && !fits) throw keyReused();
	if (approval || on_approval !== 'execute') return approval;
	const earlier = sameAction(await findExecutionByKey(tx, caller, action), action);
	return earlier && { earlier };
}

/** Gives the record that answers the request, and whether it was there before. */
async function findOrFile(
	tx: Transaction,
	gateway: Gateway,
	occasion: Occasion,
	action: HermesAction,
	followUp: FollowUp,
): Promise<{ record: ApprovalRow | Earlier; isNew?: boolean }> {
	const { caller, repeatDefault } = occasion;
	const { on_approval } = followUp;
	const keyed = await findByKey(tx, caller, action, followUp);
	if (keyed)
		return {
			record: 'earlier' in keyed ? keyed : ((await expireIfMoved(tx, gateway, keyed)) ?? keyed),
		};

	const rules =
		on_approval === 'report' ? [] : await repeatRulesOn(tx, gateway, caller, action, repeatDefault);
	// With no key to go by, even a read is put to a person only once.
	const twin =
		(rules.length > 0 || repeatDefault) &&
		(await findWaitingTwin(tx, caller, await lockTwins(tx, gateway, action)));
	if (twin) {
		const expired = await expireIfMoved(tx, gateway, twin);
		const takesOver =
			!expired && followUp.batch?.kind !== 'plan' && on_approval === 'execute' && !twin.on_approval;
		return { record: expired ?? (takesOver ? won(await runOnApproval(tx, twin)) : twin) };
	}
	const repeat = await findRepeat(tx, gateway, caller, action, rules);
	if (repeat?.rule.effect === 'replay' && on_approval)
		return { record: { earlier: repeat.execution, isRepeat: true } };
	return {
		record: await fileRequest(tx, gateway, occasion, action, followUp, repeat),
		isNew: true,
	};
}

/** A request that is decided elsewhere would run by itself, whatever became of the plan. */
function checkOwnStep(caller: Caller, record: ApprovalRow, { batch }: FollowUp): void {
	const isOpen = ['pending', 'approved'].includes(statusOf(record)) && !record.execution_id;
	const isOwn =
		batch &&
		record.batch_id === batchIdOf(caller, batch.key) &&
		record.batch_position === batch.position;
	if (batch?.kind !== 'plan' || !isOpen || isOwn) return;
	throw new HermesError(
		'ALREADY_WAITING',
		'The same action is waiting already, so it cannot be a step of this plan.',
	);
}

async function ask(
	tx: Transaction,
	gateway: Gateway,
	occasion: Occasion,
	action: HermesAction,
	followUp: FollowUp,
): Promise<Reply> {
	const { caller } = occasion;
	const { on_approval, callback_url } = followUp;
	if (callback_url) checkCallbackUrl(gateway, callback_url);
	if (action.dry_run) {
		// An approver would take it for a rehearsal, yet the approval would cover the real thing.
		throw new HermesError(
			'VALIDATION_ERROR',
			'A dry run needs no approval. Remove dry_run to ask for one.',
		);
	}
	const { record, isNew } = await findOrFile(tx, gateway, occasion, action, followUp);
	const { id } = 'earlier' in record ? record.earlier : record;
	if (!('earlier' in record)) checkOwnStep(caller, record, followUp);
	if (!isNew) auditRequest(tx, 'action.replayed', caller, action, {}, id);
	if ('earlier' in record) return replay(record);
	if (record.test_run && !followUp.test_run) await keepBeyondTest(tx, record);

	const outcome = await approvalResult(tx, gateway, record);
	// A request that a rule allowed, or that was turned down or has expired, waits for nobody.
	if (outcome && (isNew || on_approval === 'execute' || whyHeld(gateway, record)))
		return { result: outcome, isReplay: !isNew };
	if (callback_url) {
		await addWaiter(tx, id, callback_url);
		if (!isNew && (await approvalResult(tx, gateway, await getApproval(tx, caller, id))))
			await wakeWaiters(tx, id);
	}
	const result = waitingResult(gateway, record);
	return {
		result: buildResult(action, { status: 'approval_pending', result }, currentDate()),
		isReplay: !isNew,
	};
}

export async function requestApproval(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	followUp: FollowUp = {},
	repeatDefault?: RepeatRule,
): Promise<Reply> {
	if (followUp.test_run) await expireEarlierTests(gateway, caller, action, followUp.test_run);
	return researchedTransaction(gateway, (tx, research) =>
		ask(tx, gateway, { caller, research, repeatDefault }, action, followUp).catch(
			async (error: unknown) => {
				const refusal = asRefusal(error);
				await auditRefusal(tx, gateway, caller, action, refusal, research);
				return refuse(action, refusal);
			},
		),
	);
}
