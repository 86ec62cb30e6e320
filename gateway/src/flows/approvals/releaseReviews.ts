import { releaseReview } from '../../records/approvals/afterApproval';
import { findDueToRelease } from '../../records/approvals/read';
import type { Gateway } from '../gateway';

/** Tells workflows of approvals that a pause held back. Resuming cannot, since a vote that saw the pause may be stored later. */
export async function releaseReviews(gateway: Gateway): Promise<boolean> {
	if ((await findDueToRelease(gateway.db)).length === 0) return false;
	await gateway.db.transaction(async (tx) => {
		for (const review of await findDueToRelease(tx)) await releaseReview(tx, gateway, review);
	});
	gateway.wake();
	return true;
}
