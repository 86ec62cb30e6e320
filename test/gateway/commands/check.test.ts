import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { GatewayProcess } from '../../../scripts/lib/gateway';
import { invite } from '../../inbox/support';
import { read, useGateway, write } from '../support/fixture';

const approvers = ['Manager', 'dana', 'finanse'];
const policy = { rules: [{ name: 'payouts', route: ['crm.*'], effect: 'approve', approvers }] };
const headers = { 'Content-Type': 'application/x-www-form-urlencoded; charset=utf-8' };
const world = useGateway((api) => ({ apis: { forms: { base_url: api.url, headers } } }));

test('check names an approver whom nobody has invited', async () => {
	await invite(world.gateway, 'Dana');
	const { HERMES_DATABASE_URL } = world.gateway.env;
	const draft = new GatewayProcess(
		join(world.gateway.folder, 'draft'),
		{ policy },
		{ HERMES_DATABASE_URL },
	);
	expect(await draft.cli('check')).toContain(
		'"payouts" can still be met. It names finanse, with no invitation',
	);
});

test('check warns before there is a database, and makes none', async () => {
	const fresh = new GatewayProcess(join(world.gateway.folder, 'fresh'), { policy });
	expect(await fresh.cli('check')).toContain('"payouts" lacks approvers: it needs 1 and has 0');
	expect(readdirSync(fresh.folder)).toEqual(['hermes.yaml']);
});

test('check fails on the Content-Type of a form', async () => {
	await expect(world.gateway.cli('check')).rejects.toMatchObject({
		code: 1,
		stderr: expect.stringContaining('apis.forms.headers has the Content-Type of a form'),
	});
});

test('no JSON is sent as a form, and a call without a body still works', async () => {
	const { body } = await world.agent.execute(await world.approved(write({ api: 'forms' })));
	expect([body.error?.code, world.api.requests]).toEqual(['SERVICE_NOT_CONFIGURED', []]);
	expect((await world.agent.execute(read({ api: 'forms' }))).body.status).toBe('completed');
});
