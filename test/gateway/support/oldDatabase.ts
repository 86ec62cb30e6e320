import { copyFileSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GatewayProcess } from '../../../scripts/lib/gateway';
import { signIn } from '../../inbox/support';
import { action } from '../../services/storedActions';
import { movableClock } from '../../support/clock';
import { clientFor } from '../../support/gateway';
import { startServer } from '../../support/server';
import { dropDatabase, newDatabase, psql, rowsOf, runSql } from '../../support/store';
import { until } from '../../support/until';
import { verify } from './audit';

const FIXTURES = join(__dirname, '../../fixtures/database');
export const FORMATS = readdirSync(FIXTURES).filter((name) => name.startsWith('format-'));

export function tablesOf(gateway) {
	const tables = rowsOf(gateway, 'sqlite_schema').filter(({ type }) => type === 'table');
	// SQLite keeps its search index in tables of its own.
	return tables.map(({ name }) => name).filter((name) => !name.startsWith('activity_words_'));
}

/** Each stored approval has one effect, and what was unknown or running has no second one. */
async function expectOpenWorkFinished(agent, api, { unspent, held, running, unknown }) {
	const finished = async (id) => (await agent.get(`/v1/approvals/${id}`)).body.outcome;
	for (const { approval_id } of held)
		expect(await until(() => finished(approval_id))).toMatchObject({ status: 'completed' });
	for (const approved of [...unspent, ...unspent, ...held])
		expect((await agent.execute(approved)).body).toMatchObject({ status: 'completed' });
	// On PostgreSQL a start cannot know that it is alone, so the lease has to lapse.
	await until(async () => !(await agent.get('/v1/executions?status=running')).body.data[0]);
	for (const again of [running, unknown])
		expect((await agent.execute(again)).body).toMatchObject({ status: 'unknown' });
	const calls = api.requests.map(({ path }) => path).filter((path) => path !== '/events');
	expect(calls.sort()).toEqual(['/held', '/refunds/held', '/refunds/unspent', '/unspent']);
}

/**
 * For each test, a `gateway` that is not running, on a copy of a committed database. `api` takes its
 * outside calls and its events, and `saved` is what the release said of the database.
 */
export function useOldDatabase(format) {
	const file = (name) => join(FIXTURES, format, name);
	const text = readFileSync(file('facts.json'), 'utf8');
	const saved = JSON.parse(text);
	const { origin, env, entries, open, made_at } = saved;
	let receiver, ownUrl;
	const old = {
		saved,
		async expectLogIntact() {
			const proof = ['--public-key', file('audit.pub'), '--checkpoint', file('checkpoint')];
			const { seq } = JSON.parse(readFileSync(file('checkpoint'), 'utf8'));
			expect(await verify(old.gateway, ...proof)).toMatch(`0 Entries 1 to ${seq} are intact`);
			expect(rowsOf(old.gateway, 'audit_entries').length).toBeGreaterThanOrEqual(entries);
		},
		/** Serves whichever database the gateway now names, and finds all as it was. */
		async expectIntact() {
			const { gateway } = old;
			await old.expectLogIntact();
			const agent = clientFor(gateway, await gateway.createKey('bot', 'agent'));
			await gateway.start();
			const { answers } = JSON.parse(text.replaceAll(`${origin}/events`, `${receiver.url}/events`));
			for (const [path, body] of Object.entries(answers))
				expect({ path, body: (await agent.get(path)).body }).toMatchObject({ path, body });
			// Format 1 had no Activity, so there it has to be made from the log.
			const found = await until(
				async () => (await agent.get('/v1/activity?q=rückruf')).body.data[0],
			);
			expect(found).toMatchObject({ route: 'tasks.create', status: 'completed' });
			// Format 1 had no search in the inbox either.
			const waiting = rowsOf(gateway, 'approvals').find(({ status }) => status === 'pending');
			const search = `/inbox?q=${JSON.parse(waiting.action).data.path}&route=custom_api.request`;
			expect((await (await signIn(gateway, 'lead')).get(search)).html).toContain(waiting.id);
			await gateway.cli('resume');
			const run = async (route, data) => (await agent.execute(action(route, data))).body.result;
			expect((await run('tasks.list', {})).tasks).toMatchObject([{ title: 'Rückruf 📞 "today"' }]);
			const [{ id }] = rowsOf(gateway, 'reminders');
			expect(await run('reminders.cancel', { id })).toMatchObject({ id, text: 'Call' });
			if (open) await expectOpenWorkFinished(agent, receiver, open);
		},
	};
	beforeEach(async () => {
		receiver = old.api = await startServer(() => ({ body: { total: 1000 } }));
		const folder = mkdtempSync(join(tmpdir(), 'hermes-old-'));
		const { config } = JSON.parse(text.replaceAll(origin, receiver.url));
		// The records only get older.
		old.config = { ...config, retention: '36500d' };
		old.clock = movableClock(folder);
		if (made_at) old.clock.step(made_at + 60_000 - Date.now());
		const proxy = { http_proxy: receiver.url, no_proxy: '127.0.0.1' };
		old.gateway = new GatewayProcess(folder, old.config, { ...env, ...proxy, ...old.clock.env });
		if (existsSync(file('hermes.db')))
			copyFileSync(file('hermes.db'), old.gateway.env.HERMES_DATABASE_URL);
		else
			psql(
				(old.gateway.env.HERMES_DATABASE_URL = newDatabase()),
				readFileSync(file('hermes.dump')),
			);
		ownUrl = old.gateway.env.HERMES_DATABASE_URL;
		// Its callbacks name a port that may now be someone else's.
		for (const table of ['subscriptions', 'outbox', 'waits'])
			runSql(old.gateway, `UPDATE ${table} SET url = replace(url, '${origin}', '${receiver.url}')`);
	});
	afterEach(async () => {
		await Promise.all([old.gateway.stop('SIGKILL'), receiver.close()]);
		dropDatabase(ownUrl);
		rmSync(old.gateway.folder, { recursive: true });
	});
	return old;
}
