import { action } from '../../services/storedActions';
import { clientFor } from '../../support/gateway';
import { ON_POSTGRES, rowsOf, runSql } from '../../support/store';
import { useOldDatabase } from '../support/oldDatabase';

const old = useOldDatabase(ON_POSTGRES ? 'format-2/postgres' : 'format-2');

test.each([
	['only staging', "UPDATE api_keys SET environment = 'staging' WHERE name = 'bot'"],
	[
		'both environments',
		"INSERT INTO api_keys (id, name, role, hash, environment, created_at) VALUES ('key_s', 'bot', 'agent', 's', 'staging', 1)",
	],
])('what a name with keys in %s stored in staging answers only there', async (_, keys) => {
	const { gateway } = old;
	for (const text of [
		keys,
		"UPDATE approvals SET environment = 'staging'",
		"UPDATE executions SET environment = 'staging'",
		"INSERT INTO api_keys (id, name, role, hash, environment, created_at) VALUES ('key_w', 'trial', 'worker', 'w', 'staging', 1)",
		`INSERT INTO subscriptions (id, owner, role, url, events, secret, created_at)
			VALUES ('sub_w', 'trial', 'worker', '${old.api.url}/trial', '["depot.ship"]', 'whsec_c2VjcmV0', 1)`,
	])
		runSql(gateway, text);
	const { id } = rowsOf(gateway, 'approvals').find(({ requester }) => requester === 'bot');
	const client = async (...words) => clientFor(gateway, await gateway.createKey(...words));
	const staging = await client('bot', 'agent', '--environment', 'staging');
	const production = await client('bot', 'agent');
	const rival = await client('rival', 'worker', '--environment', 'staging');
	old.api.respond = () => ({ body: [{ shipped: true }] });
	await gateway.cli('resume');
	await gateway.start();
	const seenBy = async (agent) => [
		(await agent.get(`/v1/approvals/${id}`)).status,
		(await agent.execute(action('tasks.list', {}))).body.result.tasks.length,
		(await agent.execute(action('depot.ship', {}))).body.error?.code,
	];
	expect(await seenBy(production)).toEqual([404, 0, 'ENVIRONMENT_MISMATCH']);
	expect(await seenBy(staging)).toEqual([200, 1, undefined]);
	expect(
		(await rival.post('/v1/claims', { url: old.api.url, routes: ['depot.ship'] })).status,
	).toBe(403);
});
