import { remember } from '../../platform/database/database';
import { HermesError } from '../../../../core/error';
import { chargesFor } from '../../policy/limits';
import {
	approvedAction,
	factsOf,
	requesterOf,
	statusOf,
	type ApprovalRow,
} from '../../records/approvals/row';
import { readUsage } from '../../records/limitUsage';
import { liveClaims } from '../../records/subscriptions';
import { decide } from '../actions/decide';
import { withKnownValues } from '../actions/gather';
import { situationIn } from '../actions/whatIsKnown';
import type { Gateway } from '../gateway';
import { whyRevoked } from '../people/identify';
import { ifApproved } from './countVote';

/** Why each waiting request would not run if all were approved now, in this order. It goes by the stored facts. */
export async function obstaclesTo(
	gateway: Gateway,
	requests: ApprovalRow[],
): Promise<Map<string, string>> {
	const reader = { all: gateway.db.all, remembered: new Map<string, unknown>() };
	const obstacles = new Map<string, string>();
	for (const approval of requests.filter((request) => statusOf(request) === 'pending')) {
		const runsHere = approval.on_approval !== 'report';
		const facts = factsOf(approval);
		const claims = await liveClaims(reader);
		const known = await withKnownValues(
			reader,
			gateway,
			ifApproved(gateway, approval, approvedAction(approval), claims, facts),
		);
		const charges =
			runsHere || approval.counts_to_limits ? chargesFor(gateway, situationIn(known, facts)) : [];
		const room =
			charges instanceof HermesError
				? charges
				: await Promise.all(
						charges.map(async (charge) => ({
							...charge,
							used: await remember(reader, `usage ${charge.account}`, () =>
								readUsage(reader, charge),
							),
						})),
					);
		const revoked = runsHere
			? await remember(reader, `key ${approval.requester}`, () =>
					whyRevoked(reader, requesterOf(approval)),
				)
			: undefined;
		const decision = decide(gateway, { ...known, room, revoked });
		if (decision.kind === 'refuse') obstacles.set(approval.id, decision.error.message);
		else if (decision.kind === 'ask')
			obstacles.set(
				approval.id,
				`It would go beyond the limit "${decision.hold.rule}", and need another approval for that.`,
			);
		else if (!(room instanceof HermesError))
			for (const { used, amount } of room)
				Object.assign(used, { count: used.count + 1, total: used.total + amount });
	}
	return obstacles;
}
