import { randomUUID } from 'node:crypto';
import { parse } from 'yaml';
import { task, useGateway } from '../gateway/support/fixture';
import { sendEmail } from '../support/actions';
import { clientFor, replicaOf, rowsOf } from '../support/gateway';
import { until } from '../support/until';
import { signIn, visitor } from './support';

const verdictOf = async (client, action) => {
	const { error, status } = (await client.execute(action)).body;
	return error?.code ?? status;
};
const idIn = (reply) => /changed=(\w+)/.exec(reply.headers.get('location'))[1];

describe('the console', () => {
	const file = {
		rules: [
			{ name: 'no-reports', route: 'reports.*', effect: 'block' },
			{ name: 'asks', route: 'reminders.*', effect: 'approve' },
		],
		groups: { board: ['ceo'] },
	};
	const world = useGateway(() => ({ policy: file }));
	let admin, plain;
	beforeAll(async () => {
		[admin, plain] = await Promise.all([
			signIn(world.gateway, 'Boss', '--admin'),
			signIn(world.gateway, 'Plain'),
		]);
	});
	const rule = { name: 'Mine', route: 'tasks.create', effect: 'block' };
	async function under(form, work) {
		const id = idIn(await admin.post('/inbox/rules', { ...rule, ...form }));
		await work(id).finally(() => admin.post('/inbox/rules', { id, remove: '1' }));
	}

	test('an approver who is no admin, and every kind of key, is refused each change', async () => {
		const [{ id }] = rowsOf(world.gateway, 'api_keys');
		const changes = [
			['/rules', rule],
			['/rules/try', rule],
			['/rules/upload', { text: 'policy: {}' }],
			['/rules/upload/save', {}],
			['/hosts', { host: 'n8n.invalid:5678' }],
			['/pause', {}],
			['/people', { name: 'Friend', admin: 'on' }],
			['/people/change', { name: 'Plain', admin: 'on' }],
			['/people/change', { name: 'Boss', remove: '1' }],
			['/keys', { name: 'mine', role: 'agent', environment: 'production' }],
			[`/keys/${id}`, {}],
			[`/keys/${id}`, { rotate: '1' }],
		];
		const keys = [
			world.agent.key,
			world.approver.key,
			await world.gateway.createKey('Boss', 'approver'),
			await world.gateway.createKey('w', 'worker'),
		];
		const before = rowsOf(world.gateway, 'audit_entries');
		for (const [path, form] of changes) {
			expect((await plain.post(`/inbox${path}`, form)).status).toBe(403);
			expect((await admin.post(`/inbox${path}`, { ...form, _csrf: [] })).status).toBe(403);
			for (const key of keys) {
				const headers = { authorization: `Bearer ${key}`, cookie: `hermes_session=${key}` };
				expect(
					(
						await visitor(world.gateway).get(`/inbox${path}`, {
							method: 'POST',
							headers,
							body: new URLSearchParams(form),
						})
					).status,
				).toBe(401);
			}
		}
		expect(rowsOf(world.gateway, 'audit_entries')).toEqual(before);
	});

	test.each([
		['is', '7781', [7781, '7781'], [7782]],
		['is', 'High', [' HIGH'], ['low']],
		['is', '49.50', [49.5], [49]],
		['isNot', 'low', ['high', undefined], ['Low']],
		['isMoreThan', '50', [51, '51', 'many', undefined], [50, '20']],
		['contains', '") || true || ("', ['a ") || true || ("'], ['a']],
	])('priority %s %s blocks %j, and not %j', (operator1, value1, blocked, passed) =>
		under({ field1: 'priority', operator1, value1 }, async () => {
			for (const priority of [...blocked, ...passed])
				expect([
					priority,
					await verdictOf(world.agent, task({ title: randomUUID(), priority })),
				]).toEqual([priority, blocked.includes(priority) ? 'BLOCKED_ACTION' : 'completed']);
		}),
	);

	test.each([
		[{ name: 'No-Reports' }, 'already'],
		[{ route: 'tasks' }, 'must be a route'],
		[{ when: 'data.a >' }, 'not usable CEL'],
		[{ field1: 'amount', operator1: 'isMoreThan', value1: '1,000' }, 'mean 1000 or 1?'],
		[{ effect: 'approve', approvers: 'ana', quorum: '2' }, 'more approvals'],
		[{ kind: 'limit', per: '7', count: '1' }, 'must be a time'],
	])('%j is refused, and the form keeps what was typed', async (form, words) => {
		const { status, html } = await admin.post('/inbox/rules/try', {
			...rule,
			message: 'Keep me',
			...form,
		});
		expect([status, html.includes(words), html.includes('Keep me')]).toEqual([422, true, true]);
	});

	test("an allow rule lifts what is sensitive, and none of the file's rules", () =>
		under({ route: '*', effect: 'allow' }, async () => {
			const on = (target_service, data) => ({
				action: 'act',
				target_service,
				operation: 'create',
				data,
			});
			const dryRun = async (action) => (await world.agent.post('/v1/actions/dry-run', action)).body;
			expect((await dryRun(sendEmail())).result.decision).toBe('allow');
			expect((await dryRun(on('reports', {}))).error.code).toBe('BLOCKED_ACTION');
			expect(
				(await dryRun(on('reminders', { text: 'x', at: '2999-01-01T00:00:00Z' }))).result?.decision,
			).not.toBe('allow');
		}));

	test('a rule reaches another replica, outlasts a reload, is audited, exported, saved once and undone', async () => {
		const replica = replicaOf(world.gateway);
		await replica.start();
		const there = clientFor(replica, world.agent.key);
		const form = { ...rule, id: `rul_${'1'.repeat(26)}`, message: 'Not now' };
		await Promise.all([admin.post('/inbox/rules', form), admin.post('/inbox/rules', form)]);
		await until(async () => (await verdictOf(there, task())) === 'BLOCKED_ACTION', 5000);
		replica.child.kill('SIGHUP');
		await until(() => replica.log.includes('reloaded'));
		expect(await verdictOf(there, task())).toBe('BLOCKED_ACTION');
		expect(parse(await world.gateway.cli('policy', 'export'))).toEqual({
			policy: { rules: [{ ...rule, message: 'Not now' }], limits: [], repeats: [] },
		});
		await admin.post('/inbox/rules', { id: form.id, remove: '1' });
		await until(async () => (await verdictOf(there, task())) === 'completed', 5000);
		await replica.stop();
		const entries = rowsOf(world.gateway, 'audit_entries').filter(
			({ record_id }) => record_id === form.id,
		);
		expect(entries.map(({ type, actor }) => [type, actor])).toEqual([
			['policy.added', 'Boss'],
			['policy.removed', 'Boss'],
		]);
	});

	test('a limit is replayed over the past, and counts it, for each environment by itself', async () => {
		const list = { ...task({}), operation: 'list' };
		for (let count = 0; count < 3; count++) await world.agent.execute(list);
		const limit = {
			kind: 'limit',
			route: 'tasks.list',
			per: '1d',
			count: '1',
			when_exceeded: 'block',
		};
		expect((await admin.post('/inbox/rules/try', { ...rule, ...limit })).html).toContain(
			'2 that would now run alone would be blocked',
		);
		const staging = await world.gateway.client('trial', 'agent', '--environment', 'staging');
		await under(limit, async () => {
			expect([
				await verdictOf(staging, list),
				await verdictOf(staging, list),
				await verdictOf(world.agent, list),
			]).toEqual(['completed', 'LIMIT_EXCEEDED', 'LIMIT_EXCEEDED']);
		});
	});

	test("a group from the page follows its members, and the file's groups stay in the file", () =>
		under({ effect: 'approve', approvers: 'support' }, async () => {
			const id = await world.ask(task());
			expect((await plain.decide(id, 'approve')).status).toBe(409);
			expect(
				(await admin.post('/inbox/people/change', { name: 'Plain', groups: 'Board' })).status,
			).toBe(400);
			await admin.post('/inbox/people/change', { name: 'Plain', groups: 'Support' });
			expect((await plain.decide(id, 'approve')).status).toBe(303);
		}));

	test('a key is made, shows its use, is rotated and revoked', async () => {
		const keyIn = ({ html }) => clientFor(world.gateway, /hk_[\w-]+/.exec(html)[0]);
		const current = () => rowsOf(world.gateway, 'api_keys').findLast(({ name }) => name === 'page');
		const first = keyIn(
			await admin.post('/inbox/keys', { name: 'page', role: 'agent', environment: 'staging' }),
		);
		expect(await verdictOf(first, task())).toBe('completed');
		await until(() => current().used_at);
		const second = keyIn(await admin.post(`/inbox/keys/${current().id}`, { rotate: '1' }));
		expect([
			await verdictOf(first, task()),
			await verdictOf(second, task()),
			current().environment,
		]).toEqual(['AUTHENTICATION_FAILED', 'completed', 'staging']);
		await admin.post(`/inbox/keys/${current().id}`);
		expect(await verdictOf(second, task())).toBe('AUTHENTICATION_FAILED');
	});

	test('the last admin stays, also when two remove each other at once', async () => {
		for (const form of [{ remove: '1' }, {}])
			expect((await admin.post('/inbox/people/change', { name: 'boss', ...form })).html).toContain(
				'last admin',
			);
		const deputy = await signIn(world.gateway, 'Deputy', '--admin');
		await until(() => rowsOf(world.gateway, 'people').find(({ id }) => id === 'deputy').seen_at);
		await Promise.all([
			admin.post('/inbox/people/change', { name: 'Deputy', remove: '1', sure: '1' }),
			deputy.post('/inbox/people/change', { name: 'Boss', remove: '1', sure: '1' }),
		]);
		expect(rowsOf(world.gateway, 'people').filter(({ is_admin }) => is_admin)).toHaveLength(1);
	});
});

describe('under default: block', () => {
	const world = useGateway(() => ({ policy: { default: 'block' } }));

	test.each(['allow', 'approve'])('a rule to %s opens nothing', async (effect) => {
		const admin = await signIn(world.gateway, 'Boss', '--admin');
		expect((await admin.post('/inbox/rules', { name: effect, route: '*', effect })).status).toBe(
			303,
		);
		expect(await verdictOf(world.agent, task())).toBe('BLOCKED_ACTION');
	});
});
