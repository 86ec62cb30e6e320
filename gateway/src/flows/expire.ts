import type { JsonObject } from '../../../core/json';
import type { Caller } from '../policy/caller';
import { presentApproval } from '../records/approvals/present';
import { findDueToExpire, pageOfApprovals } from '../records/approvals/read';
import { expireApproval } from '../records/approvals/transitions';
import type { Page, PageQuery } from '../records/pages';
import type { Gateway } from './gateway';

/** Writes down what has expired, so that lists can filter on it and waiting workflows go on. */
export async function expireApprovals(gateway: Gateway): Promise<void> {
	while ((await findDueToExpire(gateway.db)).length > 0) {
		await gateway.db.transaction(async (tx) => {
			for (const approval of await findDueToExpire(tx)) await expireApproval(tx, gateway, approval);
		});
	}
}

/** A page in which nothing that has expired is still listed as waiting. */
export async function listApprovals(
	gateway: Gateway,
	caller: Caller,
	query: PageQuery,
): Promise<Page<JsonObject>> {
	await expireApprovals(gateway);
	const page = await pageOfApprovals(gateway.db, caller, query);
	const data = await Promise.all(page.data.map((row) => presentApproval(gateway.db, gateway, row)));
	return { ...page, data };
}
