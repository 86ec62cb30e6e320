import { routeOf } from '../../../../core/action';
import type { JsonObject } from '../../../../core/json';
import { won, type Transaction } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { presentApproval } from '../../records/approvals/present';
import {
	findApproval,
	findDueToExpire,
	findLeftByTests,
	pageOfApprovals,
} from '../../records/approvals/read';
import {
	approvedAction,
	requesterOf,
	statusOf,
	waitsToBeSpent,
	type ApprovalRow,
} from '../../records/approvals/row';
import { expireApproval } from '../../records/approvals/transitions';
import type { Page, PageQuery } from '../../records/pages';
import type { ActionRequest } from '../actions/read';
import type { Gateway } from '../gateway';
import { handlerFor, hasMoved, prepare } from '../actions/routeRegistry';

/** Writes down what has expired, so that lists can filter on it and waiting workflows go on. */
export async function expireApprovals(gateway: Gateway): Promise<void> {
	while ((await findDueToExpire(gateway.db)).length > 0) {
		await gateway.db.transaction(async (tx) => {
			for (const approval of await findDueToExpire(tx)) await expireApproval(tx, gateway, approval);
		});
	}
}

/**
 * Ends an open request whose action the config now sends elsewhere, and gives it as expired. Left
 * open it could never run, and a rejection would hold the action back from being asked for again.
 */
export async function expireIfMoved(
	tx: Transaction,
	gateway: Gateway,
	approval: ApprovalRow,
): Promise<ApprovalRow | undefined> {
	if (statusOf(approval) !== 'pending' && !waitsToBeSpent(approval)) return undefined;
	const action = approvedAction(approval);
	if (action.tool) return undefined;
	const prepared = prepare(
		await handlerFor(tx, gateway, requesterOf(approval), routeOf(action)),
		action,
	);
	if (!hasMoved(approval, prepared)) return undefined;
	return won(await expireApproval(tx, gateway, approval));
}

/** Nobody waits for what a stopped test asked for, and it would still run if it were approved. */
export async function expireEarlierTests(
	gateway: Gateway,
	{ caller, key, followUp: { test_run } }: ActionRequest,
): Promise<void> {
	if (!test_run) return;
	await gateway.db.transaction(async (tx) => {
		for (const left of await findLeftByTests(tx, caller, test_run.node, test_run.run)) {
			const isAskedAgain = key !== null && left.idempotency_key === key;
			const approval = isAskedAgain ? undefined : await findApproval(tx, left.id);
			if (approval?.status === 'pending') await expireApproval(tx, gateway, approval);
		}
	});
}

/** A page in which nothing that has expired is still listed as waiting. */
export async function listApprovals(
	gateway: Gateway,
	caller: Caller,
	query: PageQuery,
): Promise<Page<JsonObject>> {
	await expireApprovals(gateway);
	const page = await pageOfApprovals(gateway.db, caller, query);
	const data = await Promise.all(
		page.data.map((row) => presentApproval(gateway.db, gateway, row, caller)),
	);
	return { ...page, data };
}

export async function expireAll(
	tx: Transaction,
	gateway: Gateway,
	requests: ApprovalRow[],
): Promise<void> {
	for (const request of requests)
		if (request.status === 'pending') won(await expireApproval(tx, gateway, request));
}
