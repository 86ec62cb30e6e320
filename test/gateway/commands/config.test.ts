import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GatewayProcess } from '../../../scripts/lib/gateway';

const folder = mkdtempSync(join(tmpdir(), 'hermes-test-'));
const withApi = (...lines) =>
	[
		'services:',
		'  custom_api:',
		'    apis:',
		'      billing:',
		...lines.map((line) => `        ${line}`),
	].join('\n');
const open = (config, env) => new GatewayProcess(folder, config, env).cli('keys', 'list', '--json');
const complaint = (config, env) =>
	open(config, env).catch(({ code, stderr }) => `exit ${code}: ${stderr}`);

afterAll(() => rmSync(folder, { recursive: true }));

test.each([
	['line 2: aprovals: unknown key', '# Ours\naprovals: {}'],
	['line 2: approvals.expire_after: must be a time with a unit', 'approvals:\n  expire_after: 60'],
	['line 2: Map keys must be unique', 'approvals: {}\napprovals: {}'],
	['line 5: the environment variable BILLING_URL is not set', withApi('base_url: ${BILLING_URL}')],
	[
		'line 5: services.custom_api.apis.billing.base_url: must have no query',
		withApi('base_url: http://me:hunter2@127.0.0.1'),
	],
])('a faulty config stops the command with "%s"', async (message, config) => {
	const said = await complaint(config);
	expect(said).toContain(`exit 1: ${join(folder, 'hermes.yaml')} ${message}`);
	expect(said).not.toContain('hunter2');
});

test.each([
	[{ HERMES_PORT: 'http' }, 'HERMES_PORT'],
	[{ HERMES_PUBLIC_URL: 'example.com' }, 'HERMES_PUBLIC_URL'],
	[{ HERMES_CONFIG: 'missing.yaml' }, 'missing.yaml'],
	[{ HERMES_DATABASE_URL: 'mysql://me:hunter2@127.0.0.1/hermes' }, 'HERMES_DATABASE_URL'],
])('the setting %j stops the command, and is named', async (env, name) => {
	const said = await complaint('', env);
	expect(said).toMatch(new RegExp(`^exit 1: .*${name}.*\n$`));
	expect(said + readdirSync(folder, { recursive: true })).not.toContain('hunter2');
});

test.each([
	['only a comment', '# Nothing yet'],
	[
		'a byte order mark, CRLF and empty sections',
		'\ufeffapprovals:\r\nservices:\r\n  custom_api:\r\n    apis:\r\n',
	],
])('a config with %s is read', async (_, config) => {
	expect(JSON.parse(await open(config))).toEqual([]);
});
