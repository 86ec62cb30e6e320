import { HermesError } from '../../../../core/error';
import { asRefusal, remember, type Reader } from '../../platform/database/database';
import { chargesFor, lackOfRoom } from '../../policy/limits';
import { requesterOf, situationOf, statusOf, type ApprovalRow } from '../../records/approvals/row';
import { readUsage } from '../../records/limitUsage';
import { assess } from '../actions/assess';
import { whyRevoked } from '../actions/authorize';
import type { Gateway } from '../gateway';

/** What keeps an action from running, apart from the limits. It goes by the facts that are stored. */
async function obstacleTo(
	gateway: Gateway,
	reader: Reader,
	approval: ApprovalRow,
): Promise<HermesError | undefined> {
	const { caller, action, facts } = situationOf(approval);
	const isReview = approval.on_approval === 'report';
	const assessed = await assess(
		reader,
		gateway,
		caller,
		action,
		{ factsFor: () => facts },
		isReview,
	).catch(asRefusal);
	if (assessed instanceof HermesError) return assessed;
	return !isReview && assessed.prepared instanceof HermesError ? assessed.prepared : undefined;
}

/** Why each waiting request would not run if all were approved now, in this order. */
export async function foreseeRefusals(
	gateway: Gateway,
	requests: ApprovalRow[],
): Promise<Map<string, string>> {
	const reader = { all: gateway.db.all, remembered: new Map<string, unknown>() };
	const refusals = new Map<string, string>();
	async function charge(approval: ApprovalRow): Promise<HermesError | undefined> {
		const charges = chargesFor(gateway, situationOf(approval)).filter(
			({ limit }) => limit.when_exceeded === 'block',
		);
		const usage = await Promise.all(
			charges.map((one) => remember(reader, `usage ${one.account}`, () => readUsage(reader, one))),
		);
		const refusal = charges.map((one, index) => lackOfRoom(one, usage[index])).find(Boolean);
		if (refusal) return refusal;
		for (const [index, used] of usage.entries())
			Object.assign(used, {
				count: used.count + 1,
				total: used.total + charges[index].amount,
			});
		return undefined;
	}
	for (const approval of requests.filter((request) => statusOf(request) === 'pending')) {
		const runsHere = approval.on_approval !== 'report';
		const revoked = await remember(reader, `key ${approval.requester}`, async () => ({
			why: await whyRevoked(reader, requesterOf(approval)),
		}));
		const refusal =
			(runsHere ? revoked.why : undefined) ??
			(await obstacleTo(gateway, reader, approval)) ??
			(runsHere || approval.counts_to_limits ? await charge(approval).catch(asRefusal) : undefined);
		if (refusal) refusals.set(approval.id, refusal.message);
	}
	return refusals;
}
