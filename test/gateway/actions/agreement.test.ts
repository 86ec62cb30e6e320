import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { ORDER, OWN_ORDERS, SMALL, useShop } from '../support/shop';

const seed = Number(process.env.HERMES_TEST_SEED ?? 1);
const numRuns = Number(process.env.HERMES_TEST_RUNS ?? 1) * 30;
const shop = useShop();
const route = 'billing.refund';

const limit = (when_exceeded) => [
	{ name: 'weekly', route, per: '7d', by: 'context.customer', when_exceeded, count: 1 },
	{ name: 'total', route, per: '7d', by: 'context.customer', sum: { of: 'data.amount', max: 400 } },
];
const POLICIES = {
	'rules alone': {
		rules: [SMALL, { name: 'huge', route, when: 'data.amount > 500', effect: 'block' }],
	},
	'lookups and a limit that blocks': {
		lookups: { order: ORDER },
		rules: [SMALL, OWN_ORDERS],
		limits: limit('block'),
	},
	'a quorum, repeats and a limit that asks': {
		rules: [SMALL, { name: 'two', route, when: 'data.amount > 500', effect: 'approve', quorum: 2 }],
		limits: limit('approve'),
		repeats: [{ route, effect: 'replay' }],
	},
};

const cases = fc.record({
	amount: fc.constantFrom(20, 20, 180, 180, 900, 'forty', undefined),
	fields: fc.constantFrom(
		{},
		{},
		{},
		{ requires_approval: true },
		{ on_repeat: 'block' },
		{ on_repeat: 'approve' },
		{ approval_status: 'rejected' },
		{ operation: 'shred' },
	),
	order: fc.constantFrom('own', 'own', 'own', 'foreign', 'missing'),
	hasKey: fc.boolean(),
	before: fc.subarray(['ran', 'another ran', 'key used', 'asked']),
	vote: fc.constantFrom(undefined, 'approve', 'approve', 'edit', 'reject'),
	namesApproval: fc.boolean(),
});

/** Sets the case up for a customer of its own, and gives the action to try. */
async function arrange({ amount, fields, order, hasKey, before, vote, namesApproval }) {
	shop.customer = randomUUID();
	const action = shop.refund(20, hasKey ? { idempotency_key: randomUUID() } : {});
	action.data.amount = amount;
	if (order === 'foreign') shop.orderOf(action).customer = 'someone else';
	if (order === 'missing') delete action.data.order_id;
	const unkeyed = { ...action, idempotency_key: undefined };
	if (before.includes('ran')) await shop.run(vote ? unkeyed : action);
	if (before.includes('another ran')) await shop.run(shop.refund());
	if (before.includes('key used') && !vote)
		await shop.run(shop.refund(1, { idempotency_key: action.idempotency_key }));
	const id = before.includes('asked') && (await shop.ask(unkeyed)).result.approval_id;
	if (id && vote === 'edit')
		await shop.approver.decide(id, 'approve', { data: { ...action.data, amount: 7 } });
	else if (id && vote) await shop.approver.decide(id, vote);
	return { ...action, ...fields, ...(id && namesApproval && { approval_id: id }) };
}

/** What a door's answer says: run, person, replay, or the code of the refusal. */
function verdictIn({ body: { status, result, error }, headers }) {
	if (status === 'dry_run')
		return { allow: 'run', approve: 'person', replay: 'replay' }[result.decision];
	if (['approval_required', 'approval_pending'].includes(status)) return 'person';
	if (error) return error.code === 'ALREADY_DONE' ? 'replay' : error.code;
	return headers.get('idempotent-replayed') ? 'replay' : 'run';
}

test.each(Object.keys(POLICIES))(
	'validate, dry run, execute and ask agree under %s',
	async (name) => {
		await shop.usePolicy(POLICIES[name]);
		const seen = new Set();
		const property = fc.asyncProperty(cases, async (given) => {
			const send = async (path, action) => verdictIn(await shop.agent.post(`/v1/${path}`, action));
			// Each door that changes something meets the state afresh.
			const [first, second, third] = [
				await arrange(given),
				await arrange(given),
				await arrange(given),
			];
			const paid = shop.paid().length;
			const previews = [
				await send('actions/validate', first),
				await send('actions/dry-run', first),
			];
			const executed = await send('actions/execute', first);
			const executedOrAsked = await send('actions/execute', { ...second, on_approval: 'execute' });
			seen.add(executed);
			expect([...previews, executedOrAsked]).toEqual(Array(3).fill(executed));
			expect(shop.paid().length - paid).toBe(executed === 'run' ? 2 : 0);

			// Asking anew is how one gets past an earlier vote, so only there may it differ.
			if (given.before.includes('asked')) return;
			const asked = await send('approvals', { ...third, on_approval: 'execute' });
			expect(asked).toBe(executed === 'run' ? 'person' : executed);
		});
		await fc.assert(property, { seed, numRuns });
		expect([...seen]).toEqual(expect.arrayContaining(['run', 'person', 'APPROVAL_REJECTED']));
	},
	60_000 + numRuns * 1000,
);
