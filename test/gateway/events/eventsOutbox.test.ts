import { randomUUID } from 'node:crypto';
import { backoffMs } from '../../../core/retry';
import { replicaOf, rowsOf } from '../../support/gateway';
import { nudge } from '../../../gateway/src/records/outbox';
import { DELIVERY_PACE } from '../../../gateway/src/flows/events/deliverEvents';
import { openDatabase } from '../../../gateway/src/platform/database/open';
import { until } from '../../support/until';
import { holdReplies, useGateway } from '../support/fixture';

const world = useGateway();
const resumeUrl = () => `${world.api.url}/webhook-waiting/${randomUUID()}?signature=hush`;
const received = (count) => until(() => world.api.requests.length >= count);
const drained = () => until(() => rowsOf(world.gateway, 'outbox').length === 0);

async function write(work) {
	const database = await openDatabase(world.gateway.env.HERMES_DATABASE_URL);
	await database.transaction(work).finally(database.close);
}

const send = (url) => write((tx) => nudge(tx, url));

test('a nudge is an unsigned {}, retried until n8n sleeps, and its URL is not logged', async () => {
	const replies = [{ status: 409 }, { status: 404 }];
	world.api.respond = () => replies.shift() ?? {};
	await send(resumeUrl().replace('127.0.0.1', 'localhost'));
	await drained();
	const seen = world.api.requests.map(({ text, headers }) => [text, headers['webhook-signature']]);
	expect(seen).toEqual(Array(3).fill(['{}', undefined]));
	expect(world.gateway.log).toContain('HTTP 409');
	expect(world.gateway.log).not.toMatch(/hush|webhook-waiting/);
});

test('with two gateways, nudges during a delivery become one that follows it', async () => {
	const replica = replicaOf(world.gateway);
	await replica.start();
	try {
		const release = holdReplies(world.api);
		const [url, marker] = [resumeUrl(), resumeUrl()];
		await send(url);
		await received(1);
		for (const next of [url, url, marker]) await send(next);
		await received(2);
		release();
		await drained();
		expect(world.api.requests.map((r) => world.api.url + r.url)).toEqual([url, marker, url]);
	} finally {
		await replica.stop();
	}
});

test('on SIGTERM a delivery in flight is finished and recorded', async () => {
	const release = holdReplies(world.api);
	await send(resumeUrl());
	await received(1);
	const stopped = world.gateway.stop();
	await until(() => fetch(`${world.gateway.url}/health`).then(() => false, Boolean));
	release();
	await stopped;
	expect(world.gateway.child.exitCode).toBe(0);
	expect(rowsOf(world.gateway, 'outbox')).toEqual([]);
	await world.gateway.start();
});

test('after SIGKILL a delivery resumes when its lease ends', async () => {
	world.api.respond = () => 'hang';
	await send(resumeUrl());
	await received(1);
	await world.gateway.stop('SIGKILL');
	world.api.respond = () => ({});
	await world.gateway.start();
	await until(() => {
		world.gateway.clock.advance(300);
		return world.api.requests.length === 2;
	});
	await drained();
	expect(world.api.requests).toHaveLength(2);
});

test('a host that is no longer allowed is not called, and after 7 days is given up', async () => {
	await world.gateway.stop();
	world.gateway.writeConfig({ callbacks: { allowed_hosts: ['n8n.example.invalid'] } });
	await send(resumeUrl());
	await write((tx) => tx.run('UPDATE outbox SET created_at = created_at - ?', 7 * 86_400_000));
	await world.gateway.start();
	await until(() => /callbacks\.allowed_hosts.*given up/.test(world.gateway.log));
	expect(rowsOf(world.gateway, 'outbox')).toEqual([]);
	expect(world.api.requests).toEqual([]);
});

test.each([
	[0, 250],
	[60_000, 6000],
	[6 * 86_400_000, 600_000],
])('after %i ms of failures the wait is %i ms', (elapsed, wait) => {
	expect(backoffMs(DELIVERY_PACE, elapsed)).toBe(wait);
});
