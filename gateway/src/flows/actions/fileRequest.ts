import type { HermesAction } from '../../../../core/action';
import { won, type Transaction } from '../../platform/database/database';
import { joinMessages } from '../../policy/judge';
import { repeatKeyOf } from '../../policy/repeats';
import type { ApprovalRow } from '../../records/approvals/row';
import { fileApproval } from '../../records/approvals/transitions';
import { chargeReview } from '../../records/limitUsage';
import { isPaused } from '../../records/pauses';
import { assess, destinationOf, unusedFields } from './assess';
import { joinBatch, type InBatch } from '../approvals/batches';
import type { Gateway } from '../gateway';
import { combinedHold, weighHistory, type Repeat } from './history';
import { announceToApprovers } from '../approvals/notify';
import type { Occasion } from './weigh';

/** What may come beside the action in a request for approval. */
export type FollowUp = {
	on_approval?: 'execute' | 'report';
	callback_url?: string;
	editable?: boolean;
	title?: string;
	/** Why the workflow asks. */
	reason?: string;
	/** For a review that follows policy: whether it takes an allow rule to pass, or only that nothing holds it. */
	review?: 'unless_allowed' | 'if_held';
	test_run?: { node: string; run: string };
	batch?: InBatch;
};

/** Files a new request. Throws if policy refuses the action. */
export async function fileRequest(
	tx: Transaction,
	gateway: Gateway,
	{ caller, research }: Occasion,
	action: HermesAction,
	{ on_approval, editable, title, reason, review, test_run, batch }: FollowUp,
	repeat: Repeat | undefined,
): Promise<ApprovalRow> {
	const isReview = on_approval === 'report';
	const followsPolicy = isReview && review !== undefined;
	const assessment = await assess(tx, gateway, caller, action, research, isReview);
	const { verdict, situation, prepared } = assessment;
	const { holds, charges } =
		isReview && !followsPolicy
			? { holds: [], charges: [] }
			: await weighHistory(tx, gateway, situation, repeat);
	const hold = combinedHold(verdict, holds);
	const isAllowed =
		followsPolicy &&
		!hold &&
		(review === 'if_held' || verdict.rule !== 'default') &&
		!(await isPaused(tx));
	const heading = title?.trim() || null;
	const batch_id = batch && !isAllowed ? await joinBatch(tx, caller, batch, heading) : null;
	const approval = won(
		await fileApproval(tx, gateway, caller, action, {
			verdict,
			isAllowed,
			facts: situation.facts,
			hold: reason
				? {
						rule: hold?.rule ?? 'requires_approval',
						message: joinMessages([hold?.message, reason]),
					}
				: hold,
			repeat_key: repeatKeyOf(gateway, action),
			unusedFields: unusedFields(assessment),
			destination: destinationOf(prepared),
			editable: editable === false || batch?.kind === 'plan' ? 0 : 1,
			batch_id,
			batch_position: batch?.position ?? null,
			on_approval: on_approval ?? null,
			title: heading,
			test_run: test_run ? `${test_run.node} ${test_run.run}` : null,
			counts_to_limits: followsPolicy ? 1 : null,
			lastsMs: gateway.config.approvals.expire_after,
		}),
	);
	if (isAllowed) await chargeReview(tx, charges, approval.id);
	else if (!batch) await announceToApprovers(tx, gateway, approval.id, [approval]);
	return approval;
}
