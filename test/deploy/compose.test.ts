import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { releases } from '../../scripts/lib/n8n/releases';
import { root } from '../../scripts/lib/paths';
import { startGateway } from '../support/gateway';

const read = (file) => readFileSync(join(root, file), 'utf8');
const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);

const { services } = parse(read('compose.yaml'));
const { gateway, n8n, postgres } = services;
const stages = read('Dockerfile').split(/^(?=FROM )/m);
const stageOf = ({ build }) => stages.find((stage) => stage.includes(` AS ${build.target}\n`));
const imageEnv = matches(stageOf(gateway), /^ENV (.*)/gm).map((line) => line.split('='));
const gatewayEnv = { ...Object.fromEntries(imageEnv), ...gateway.environment };
const mountedAt = (service, target) =>
	service.volumes.map((volume) => volume.split(':')).find((parts) => parts[1] === target)[0];

describe('the files', () => {
	test('publish the two addresses that people open, on loopback only', () => {
		const published = Object.values(services).flatMap(({ ports = [] }) => ports);
		expect(published).toEqual([
			`127.0.0.1:${new URL(gatewayEnv.HERMES_PUBLIC_URL).port}:${gatewayEnv.HERMES_PORT}`,
			`127.0.0.1:${new URL(n8n.environment.N8N_EDITOR_BASE_URL).port}:5678`,
		]);
		expect(gatewayEnv.HERMES_HOST).toBe('0.0.0.0');
	});

	test('set only variables that the gateway reads', () => {
		const source = read('gateway/src/platform/settings.ts') + read('gateway/src/platform/log.ts');
		const given = Object.keys(gatewayEnv).filter((name) => name.startsWith('HERMES_'));
		expect(matches(source, /env\.(HERMES_\w+)/g)).toEqual(expect.arrayContaining(given));
	});

	test('require each secret that the example leaves empty, and give none a default', () => {
		const secrets = matches(read('.env.example'), /^(\w+)=$/gm);
		expect(matches(read('compose.yaml'), /\$\{(\w+):\?/g).sort()).toEqual(secrets.sort());
		for (const { environment } of Object.values(services))
			for (const [name, value] of Object.entries(environment))
				if (/PASSWORD|_KEY$/.test(name)) expect(secrets).toContain(/^\$\{(\w+)/.exec(value)[1]);
	});

	test('give each server the database, user and password that PostgreSQL creates', () => {
		const sql = read(mountedAt(postgres, '/docker-entrypoint-initdb.d/postgres.sql'));
		const url = new URL(gatewayEnv.HERMES_DATABASE_URL);
		const ofN8n = (name) => n8n.environment[`DB_POSTGRESDB_${name}`];
		for (const [host, database, user, password] of [
			[url.hostname, url.pathname.slice(1), url.username, gatewayEnv.PGPASSWORD],
			['HOST', 'DATABASE', 'USER', 'PASSWORD'].map(ofN8n),
		]) {
			const variable = password.slice(2, -1);
			expect(services[host].environment).toHaveProperty(variable);
			expect(sql).toContain(`\\getenv ${user}_password ${variable}\n`);
			expect(sql).toContain(`CREATE DATABASE ${database} OWNER ${user};`);
		}
	});

	test('start a service only when those that it needs are healthy', () => {
		const healthy = { condition: 'service_healthy' };
		expect(gateway.depends_on).toEqual({ postgres: healthy });
		expect(n8n.depends_on).toEqual({ postgres: healthy, gateway: healthy });
		expect(postgres.healthcheck.test).toContain('pg_isready');
		for (const service of [gateway, n8n]) expect(stageOf(service)).toMatch(/^HEALTHCHECK /m);
	});

	test('keep the audit key in a volume, and run the gateway without root', () => {
		expect(mountedAt(gateway, posix.dirname(gatewayEnv.HERMES_AUDIT_KEY_FILE))).toBe('gateway');
		expect(stageOf(gateway)).toMatch(/^USER node$/m);
	});

	test('use an n8n that the node is tested on, at an address that containers can resolve', () => {
		const [tag] = matches(stageOf(n8n), /^FROM \S+:(\S+)/g);
		const { webhookUrlVariable } = releases.find(({ version }) => version === tag);
		const { hostname, port } = new URL(n8n.environment[webhookUrlVariable]);
		expect(n8n.networks.default.aliases).toContain(hostname);
		expect(port).toBe('5678');
	});

	test('send the build only paths that exist', () => {
		const sent = matches(read('.dockerignore'), /^!(.*)/gm);
		expect(sent.filter((path) => !existsSync(join(root, path)))).toEqual([]);
		expect(sent).toEqual(expect.arrayContaining(matches(stageOf(n8n), /^COPY (\w\S*)/gm)));
	});
});

describe('the gateway, with the mounted config', () => {
	let server;
	const [, ...probe] = JSON.parse(matches(stageOf(gateway), /^\tCMD (.*)/gm)[0]);
	const checkHealth = () => promisify(execFile)(process.execPath, probe, { env: server.env });

	beforeAll(async () => {
		server = await startGateway(read(mountedAt(gateway, gatewayEnv.HERMES_CONFIG)));
	});
	afterAll(() => server.close());

	test('passes check', async () => {
		expect(await server.cli('check')).toContain('is valid');
	});

	// No event follows, so neither address is called.
	test("takes a callback at n8n's webhook address, and none in its own container", async () => {
		const subscribe = async (base) => {
			const subscription = { url: `${base}/webhook/a`, events: ['approval.decided'] };
			return (await server.agent.post('/v1/subscriptions', subscription)).body;
		};
		expect(await subscribe(n8n.environment.N8N_WEBHOOK_URL)).toHaveProperty('secret');
		expect(await subscribe(server.url)).toMatchObject({ error: { code: 'CALLBACK_NOT_ALLOWED' } });
	});

	test("passes the image's health check only while it runs", async () => {
		await checkHealth();
		await server.stop();
		await expect(checkHealth()).rejects.toMatchObject({ code: 1 });
	});
});
