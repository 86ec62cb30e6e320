import { randomUUID } from 'node:crypto';
import { INVOICE_ONCE, useBank } from '../support/bank';

const bank = useBank();
const call = (data, more) => ({
	...bank.action(data),
	target_service: 'n8n_tool',
	tool: { version: '1', allowed: true },
	on_repeat: 'approve',
	...more,
});
const watch = (data, more) =>
	bank.agent.post('/v1/watched-calls', call(data, { outcome: { status: 'completed' }, ...more }));
const reserve = async (data, more) =>
	(await bank.agent.post('/v1/reservations', call(data, more))).body;
const rows = async () => (await bank.approver.get(`/v1/activity?q=${bank.supplier}`)).body.data;

test('a watched call is recorded once, and counts for repeats and limits', async () => {
	const limits = [{ name: 'two', route: 'n8n_tool.pay', per: '1d', count: 2, by: 'data.supplier' }];
	await bank.usePolicy({ limits });
	const idempotency_key = randomUUID();
	await Promise.all([1, 2, 3].map(() => watch({}, { idempotency_key })));
	expect((await reserve()).result.rule).toBe('repeat: no key');
	await watch({ invoice: '2' });
	await watch({ invoice: '3' });
	expect((await rows()).map(({ status, would, rule }) => [status, would, rule])).toEqual([
		['completed', 'block', 'two'],
		['completed', 'allow', 'default'],
		['pending', null, 'repeat: no key'],
		['completed', 'allow', 'default'],
	]);
});

test('it spends no approval, and is no way to record a call of a service', async () => {
	await bank.usePolicy({});
	const held = { tool: { version: '1' } };
	const { approval_id } = (await reserve({}, held)).result;
	await bank.approver.decide(approval_id, 'approve');
	await watch({}, held);
	expect((await bank.agent.get(`/v1/approvals/${approval_id}`)).body.execution_id).toBeNull();
	expect((await watch({}, { target_service: 'bank' })).status).toBe(422);
});

test('Activity says in plain words why a call was held or blocked', async () => {
	await bank.usePolicy({ repeats: [INVOICE_ONCE] });
	await watch({}, { tool: { version: '1' } });
	await bank.pay();
	await bank.pay();
	expect((await rows()).map(({ summary }) => summary.replace(/^.*?\)\. /, ''))).toEqual([
		'Blocked. Blocked as a repeat',
		'Done. Allowed by the policy’s default',
		'Done. Only watched. Hermes would have asked a person (“Pay” can change things, and no rule allows the call)',
	]);
});
