import { setTimeout as sleep } from 'node:timers/promises';
import { rowsOf } from '../../support/store';
import { until } from '../../support/until';
import { keyed, read, useGateway } from '../support/fixture';

const DAY = 86_400_000;
const world = useGateway(() => ({
	audit: { purge_payloads_after: '30d' },
	policy: { limits: [{ name: 'weekly', route: '*', per: '7d', count: 1000 }] },
}));
const kept = () => [
	rowsOf(world.gateway, 'executions').length,
	rowsOf(world.gateway, 'limit_usage').length,
	rowsOf(world.gateway, 'audit_entries').filter(
		({ type, payload }) => type === 'execution.started' && payload,
	).length,
];

/** The clean-up runs once a minute, and leaves no trace if it removes nothing. */
async function cleanUp() {
	await sleep(500);
	world.gateway.clock.advance(61_000);
	await sleep(1000);
}

test('a year ahead, at a start or while running, removes nothing, and time that passes does', async () => {
	const { gateway, agent, api } = world;
	const action = keyed(read());
	await agent.execute(action);

	await gateway.stop();
	gateway.clock.step(365 * DAY);
	await gateway.start();
	await cleanUp();
	expect(kept()).toEqual([1, 1, 1]);

	gateway.clock.step(-365 * DAY);
	await cleanUp();
	gateway.clock.step(365 * DAY);
	await cleanUp();
	expect(kept()).toEqual([1, 1, 1]);
	expect((await agent.execute(action)).body.status).toBe('completed');
	expect(api.requests).toHaveLength(1);

	gateway.clock.advance(31 * DAY);
	await until(() => kept().every((count) => count === 0));
}, 60_000);
