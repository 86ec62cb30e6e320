import { randomUUID } from 'node:crypto';
import { copyFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { signIn, stored } from '../../inbox/support';
import { ON_POSTGRES } from '../../support/store';
import { until } from '../../support/until';
import { read, useGateway, verdict, write } from '../support/fixture';

const world = useGateway();
const withdraw = (id, client = world.approver) =>
	client.post(`/v1/approvals/${id}/withdraw`, { comment: 'Paid by hand' });
const outcomeOf = (id) => until(async () => (await stored(world, id)).outcome);
const callsTo = (path) => world.api.requests.filter((request) => request.path === path);
const sent = () => world.api.requests.filter(({ path }) => path.startsWith('/v2'));
const waking = (on_approval, path) =>
	write({}, { on_approval, callback_url: world.api.url + path });
const approved = async (action) => (await world.approved(action)).approval_id;

test('an approver withdraws what has not run, and its workflow is told', async () => {
	const { gateway, agent } = world;
	await gateway.cli('pause');
	const id = await approved(waking('execute', '/told'));
	expect((await withdraw(id, agent)).status).toBe(403);
	expect((await withdraw(await world.ask(write()))).status).toBe(409);
	expect((await withdraw(id)).body).toMatchObject({
		status: 'rejected',
		outcome: { status: 'rejected', result: { approver: 'manager', comment: 'Paid by hand' } },
	});
	await until(() => callsTo('/told').length === 1);

	const unspent = await world.approved(write());
	await gateway.cli('approvals', 'withdraw', unspent.approval_id, '--as', 'ana');
	await gateway.cli('resume');
	expect(verdict(await agent.execute(unspent))).toEqual([403, 'rejected', 'APPROVAL_REJECTED']);
	expect(sent()).toEqual([]);
	const { data } = (await agent.get('/v1/activity?status=rejected')).body;
	expect(data.map(({ decided_by }) => decided_by)).toEqual([['ana'], ['manager']]);
});

test('a request either runs or is withdrawn, never both', async () => {
	const actions = await Promise.all(Array.from({ length: 20 }, () => world.approved(write())));
	await Promise.all(
		actions.map(async (action, index) => {
			const [, withdrawal] = await Promise.all([
				world.agent.execute(action),
				sleep(index * 3).then(() => withdraw(action.approval_id)),
			]);
			expect([
				[200, 0, 'rejected'],
				[409, 1, 'completed'],
			]).toContainEqual([
				withdrawal.status,
				callsTo(`/v2${action.data.path}`).length,
				(await outcomeOf(action.approval_id)).status,
			]);
		}),
	);
});

test('withdrawing a step ends its whole plan', async () => {
	const [key, ids] = [randomUUID(), []];
	for (const position of [0, 1])
		ids.push(
			await world.ask(
				write({}, { on_approval: 'execute', batch: { key, kind: 'plan', position } }),
			),
		);
	await world.agent.post(`/v1/batches/${key}/close`, {
		steps: 2,
	});
	await world.gateway.cli('pause');
	await world.approver.decide(ids[0], 'approve');
	await withdraw(ids[0]);
	await world.gateway.cli('resume');
	expect((await stored(world, ids[1])).outcome).toMatchObject({ status: 'rejected' });
});

test('a review that is approved during a pause reaches its workflow after it', async () => {
	const { gateway, agent, approver, api } = world;
	const events = ['approval.decided', 'approval.finished'];
	await agent.post('/v1/subscriptions', { url: `${api.url}/events`, events });
	const toldOf = (id) =>
		callsTo('/events').flatMap(({ body }) => (body.data.id === id ? body.type : []));
	await gateway.cli('pause');
	const held = await approved(waking('report', '/held'));
	const stopped = await approved(waking('report', '/stopped'));
	const rejected = await world.ask(waking('report', '/rejected'));
	await approver.decide(rejected, 'reject');
	await until(() => callsTo('/rejected').length === 1 && toldOf(rejected).length === 2);
	expect(await stored(world, held)).toMatchObject({
		outcome: null,
		action: { approval_status: 'pending' },
	});
	expect([toldOf(held), callsTo('/held')]).toEqual([[], []]);
	expect((await withdraw(stopped)).status).toBe(200);

	await gateway.cli('resume');
	await until(() => callsTo('/held').length === 1 && toldOf(held).length === 2);
	expect(toldOf(held)).toEqual(events);
	expect(await outcomeOf(held)).toMatchObject({ status: 'completed', result: { approved: true } });
	expect((await outcomeOf(stopped)).status).toBe('rejected');
	expect((await withdraw(held)).status).toBe(409);
});

// The backup command is for SQLite.
(ON_POSTGRES ? test.skip : test)(
	'after a restore the gateway is paused until a person has looked',
	async () => {
		const { gateway, agent } = world;
		const file = gateway.env.HERMES_DATABASE_URL;
		const person = await signIn(gateway, 'ana');
		await gateway.cli('pause');
		const id = await approved(write({}, { on_approval: 'execute' }));
		await gateway.stop();
		await gateway.cli('resume');
		await gateway.cli('backup', 'copy');
		await gateway.start();
		await outcomeOf(id);
		await gateway.stop();
		for (const ending of ['-wal', '-shm']) rmSync(file + ending, { force: true });
		copyFileSync(join(gateway.folder, 'copy'), file);

		await gateway.start();
		expect((await agent.execute(read())).body.error?.code).toBe('GATEWAY_PAUSED');
		expect(gateway.log).toContain('older than its audit checkpoint');
		expect((await person.get('/inbox/approved')).html).toMatch(
			new RegExp(`has paused itself[^]*${id}`),
		);
		const path = `/inbox/approvals/${id}`;
		expect((await person.get(path)).html).toContain(`${path}/withdraw`);
		for (let tap = 0; tap < 2; tap++)
			expect((await person.post(`${path}/withdraw`)).status).toBe(303);

		await gateway.cli('resume');
		await gateway.stop();
		await gateway.start();
		expect((await outcomeOf(id)).status).toBe('rejected');
		expect(sent()).toHaveLength(1);
		expect((await agent.execute(read())).body.status).toBe('completed');
	},
	60_000,
);
