import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { GatewayProcess } from '../../../scripts/lib/gateway';
import { until } from '../../support/until';
import { useGateway, write } from '../support/fixture';

const world = useGateway(undefined, { HERMES_PUBLIC_URL: 'https://hermes.example/gw/' });
const cli = (...args) => world.gateway.cli(...args);
const json = async (...args) => JSON.parse(await cli(...args));

test('a key is shown once, stored as a hash, and stops working when revoked', async () => {
	const { folder } = world.gateway;
	const temp = await world.gateway.client('temp', 'agent');
	expect((await temp.get('/v1/capabilities')).status).toBe(200);
	await cli('keys', 'revoke', 'temp');
	expect((await temp.get('/v1/capabilities')).status).toBe(401);
	const keys = await json('keys', 'list', '--json');
	expect(keys.filter(({ revoked_at }) => revoked_at)).toMatchObject([
		{ name: 'temp', role: 'agent' },
	]);
	const files = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'latin1'));
	expect([JSON.stringify(keys), ...files].filter((text) => text.includes(temp.key))).toEqual([]);
});

test.each([
	['keys revoke nobody', 'No active key'],
	['keys create --name x --role admin', 'agent, approver'],
	['approvals approve apr_missing', 'There is no "apr_missing"'],
])('%s fails with the reason', async (command, reason) => {
	await expect(cli(...command.split(' '))).rejects.toMatchObject({
		code: 1,
		stderr: expect.stringContaining(reason),
	});
});

test('approvals are listed, approved and rejected while the gateway runs', async () => {
	const [good, bad] = [write(), write({ body: 'pay\u202e\u001b[2J' })];
	const ids = [await world.ask(good), await world.ask(bad)];
	const listed = await cli('approvals', 'list');
	expect(listed).toContain('pay\\u202e\\u001b[2J');
	expect(JSON.parse(listed)).toMatchObject([
		{ id: ids[1], action: bad },
		{
			id: ids[0],
			action: good,
			review_url: expect.stringMatching(/^https:\/\/hermes.example\/gw\/\w/),
		},
	]);
	expect((await json('approvals', 'approve', ids[0])).decided_by).toMatch(/^cli:/);
	await cli('approvals', 'reject', ids[1], '--as', 'finance', '--comment', 'No');
	expect((await world.agent.execute(good)).body.status).toBe('completed');
	expect((await world.agent.execute(bad)).body.error.message).toContain('rejected by finance: No');
});

test('a first serve needs no setting, keeps a private file in its folder, and says what to do next', async () => {
	// The port alone is set, since a developer's own gateway may have the default one.
	const unset = { HERMES_CONFIG: undefined, HERMES_DATABASE_URL: undefined };
	const bare = new GatewayProcess(join(world.gateway.folder, 'bare'), '', unset);
	await bare.start();
	try {
		expect(new URL(bare.url).hostname).toBe('127.0.0.1');
		expect(await (await fetch(`${bare.url}/health`)).json()).toEqual({ status: 'ok' });
		expect(statSync(join(bare.folder, 'hermes.sqlite')).mode & 0o777).toBe(0o600);
		await until(() => bare.log.includes(`${bare.url}/inbox/invitations/`));
		expect(world.gateway.log).not.toContain('/inbox/invitations/');
	} finally {
		await bare.stop();
	}
});
