// The reasons to ask a person, and which of them an approval lifts.
import { joinMessages, type Hold, type Verdict } from '../../policy/judge';
import { afterWaiting } from '../../policy/notices';
import { shortfalls } from '../../policy/quorum';
import { votersOf, waitedFor, type ApprovalRow } from '../../records/approvals/row';
import type { HermesError } from '../../../../core/error';
import type { Prepared } from '../../services/service';
import type { Configured } from '../gateway';
import { hasMoved } from './routeRegistry';

export const DECIDED_BEFORE: Hold = {
	rule: 'repeat: approval',
	message: 'A person has already approved the same action once, and that approval has been used.',
};

/** All the reasons to ask a person as one. A rule of the policy names it before any other. */
export function combinedHold(verdict: Verdict, others: Hold[]): Hold | undefined {
	const own = verdict.effect === 'approve' ? [verdict] : [];
	const all = verdict.demands.length > 0 ? [...own, ...others] : [...others, ...own];
	return all[0] && { rule: all[0].rule, message: joinMessages(all.map(({ message }) => message)) };
}

/** Why an approval that was given is no longer enough. */
export function whyNotEnough(
	gateway: Configured,
	approval: ApprovalRow,
	{ verdict, prepared }: { verdict: Verdict; prepared: Prepared | HermesError },
): Hold | undefined {
	if (hasMoved(approval, prepared)) {
		const message =
			"It was approved for another address or method than the gateway's config now has, so it needs a new approval.";
		return { rule: 'destination: changed', message };
	}
	// The rules may ask for more people now than they did when the approval was given.
	const demands = afterWaiting(gateway, verdict.demands, waitedFor(approval));
	const [unmet] = shortfalls(demands, votersOf(approval));
	return unmet && { rule: unmet.rule, message: verdict.message };
}

/** An approval lifts only the limits and repeats that its approver was shown. Gives the others, after what was shown. */
export function unseenHold({ message: shown }: ApprovalRow, holds: Hold[]): Hold | undefined {
	const unseen = holds.filter(({ gist, message = '' }) => !shown?.includes(gist ?? message));
	const messages = [shown ?? undefined, ...unseen.map(({ message }) => message)];
	return unseen[0] && { rule: unseen[0].rule, message: joinMessages(messages) };
}
