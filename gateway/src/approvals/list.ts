import type { JsonObject } from '../../../core/json';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { listRecords, type Page, type PageQuery } from '../store/records';
import { expireApprovals } from './expire';
import { presentApproval } from './present';
import type { ApprovalRow } from './record';

export async function listApprovals(
	gateway: Gateway,
	caller: Caller,
	query: PageQuery,
): Promise<Page<JsonObject>> {
	await expireApprovals(gateway);
	const page = await listRecords<ApprovalRow>(gateway.db, 'approvals', caller, query);
	const data = await Promise.all(page.data.map((row) => presentApproval(gateway, row)));
	return { ...page, data };
}
