import { rowsOf } from '../../support/gateway';
import { until } from '../../support/until';
import { verify } from '../support/audit';
import { holdReplies, useGateway, write } from '../support/fixture';

const world = useGateway();

test('the outcome of a call that ends during a clean stop is signed', async () => {
	const { gateway, api, agent } = world;
	const action = await world.approved(write());
	const release = holdReplies(api);
	const call = agent.post('/v1/actions/execute-approved', action);
	await until(() => api.requests.length);
	const stopped = gateway.stop();
	await until(() =>
		agent.get('/v1/health').then(
			({ status }) => status === 503,
			() => true,
		),
	);
	release();
	await Promise.all([call, stopped]);
	const entries = rowsOf(gateway, 'audit_entries');
	expect(entries.at(-1).type).toBe('execution.finished');
	expect(await verify(gateway)).toMatch(`0 Entries 1 to ${entries.length} are intact`);
});
