import type { HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { insert, type Reader, type Sql } from '../store/database';
import { applies, factsOf } from './judge';
import type { Limit } from './schema';

export type Charge = { name: string; amount: number };
type Usage = { count: number; total: number | null; oldest: number | null };

const USAGE =
	'SELECT count(*) AS count, sum(amount) AS total, min(at) AS oldest FROM limit_usage WHERE name = ? AND at > ?';
/** So that ten payments of 0.1 fit a limit of 1. */
const ROUNDING = 1e-7;

function exceeded({ name }: Limit, why: string, retry_after?: number): HermesError {
	return new HermesError('LIMIT_EXCEEDED', `The limit "${name}" ${why}.`, {
		rule: name,
		retry_after,
	});
}

/** What the action would use of each limit. Throws if it does not fit. */
export async function checkLimits(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Charge[]> {
	const facts = factsOf(caller, action);
	const charges: Charge[] = [];
	for (const limit of gateway.config.policy.limits.filter((each) => applies(each, facts, true))) {
		const { name, per, count = Infinity, sum } = limit;
		const value = sum ? sum.of(facts) : 0;
		if (typeof value !== 'number' || Number.isNaN(value)) {
			throw exceeded(
				limit,
				'cannot count this action, because its amount is missing or is not a number',
			);
		}
		const amount = Math.max(0, value);
		const since = Date.now() - per;
		const [used] = await reader.all<Usage>(USAGE, name, since);
		const wait = used.oldest === null ? undefined : Math.ceil((used.oldest - since) / 1000);
		if (used.count >= count)
			throw exceeded(limit, `allows ${count} in its period, and they are used up`, wait);
		if (sum && (used.total ?? 0) + amount > sum.max + ROUNDING) {
			throw exceeded(
				limit,
				`allows a total of ${sum.max} in its period, and this would pass it`,
				wait,
			);
		}
		charges.push({ name, amount });
	}
	return charges;
}

/** In the transaction that checked them, so that no other action can take the same room. */
export async function charge(tx: Sql, charges: Charge[], executionId: string): Promise<void> {
	for (const each of charges)
		await insert(tx, 'limit_usage', { ...each, execution_id: executionId, at: Date.now() });
}

export async function refund(tx: Sql, executionId: string): Promise<void> {
	await tx.run('DELETE FROM limit_usage WHERE execution_id = ?', executionId);
}
