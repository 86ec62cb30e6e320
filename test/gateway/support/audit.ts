import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { entryHash, START } from '../../../gateway/src/records/audit/chain';
import { audit } from '../../../gateway/src/records/audit/entries';
import { openDatabase } from '../../../gateway/src/platform/database/open';
import { GatewayProcess } from '../../../scripts/lib/gateway';
import { dropDatabase, newDatabase, rowsOf, runSql } from '../../support/store';
import { until } from '../../support/until';

export const keyFile = ({ folder }) => join(folder, 'hermes.audit.pem');
export const keptFile = (gateway) => `${keyFile(gateway)}.checkpoint`;
export const keptSeq = (gateway) =>
	existsSync(keptFile(gateway)) ? JSON.parse(readFileSync(keptFile(gateway), 'utf8')).seq : 0;
export const signedThrough = (gateway, seq) => until(() => keptSeq(gateway) >= seq);

export function refunds(count, more = {}) {
	return Array.from({ length: count }, (_, index) => ({
		type: 'execution.started',
		actor: 'bot',
		requester: 'bot',
		route: 'billing.refund',
		correlation_id: `order-${index}`,
		facts: { effect: 'allow' },
		payload: { amount: 40 },
		...more,
	}));
}

export async function append(gateway, entries) {
	const db = await openDatabase(gateway.env.HERMES_DATABASE_URL);
	await db.transaction(async (tx) => {
		for (const entry of entries) await audit(tx, entry);
	});
	await db.close();
}

/** Changes the database as someone without the key could. `rehash` also mends the chain. */
export function tamper(gateway, sql, { rehash = false } = {}) {
	runSql(gateway, sql);
	if (!rehash) return;
	let head = START;
	const updates = rowsOf(gateway, 'audit_entries').map((row) => {
		head = { seq: row.seq, hash: entryHash(head, row) };
		return `UPDATE audit_entries SET hash = '${head.hash}' WHERE seq = ${head.seq}`;
	});
	runSql(gateway, updates.join(';'));
}

/** What `audit verify` said, after its exit code. */
export function verify(gateway, ...flags) {
	return gateway.cli('audit', 'verify', ...flags).then(
		(said) => `0 ${said}`,
		(error) => `${error.code} ${error.stderr}`,
	);
}

/** Gives `blank` and `copy` gateways, none running. A copy has 12 entries, signed at 4, 8 and 12. */
export function useSignedLog() {
	const made = [];
	const blank = (config, original) => {
		const folder = mkdtempSync(join(tmpdir(), 'hermes-audit-'));
		const HERMES_DATABASE_URL = newDatabase(folder, original);
		made.push(new GatewayProcess(folder, config, { HERMES_DATABASE_URL }));
		return made.at(-1);
	};
	const copy = (config) => {
		const gateway = blank(config, made[0].env.HERMES_DATABASE_URL);
		for (const name of ['hermes.audit.pem', 'hermes.audit.pem.checkpoint'])
			copyFileSync(join(made[0].folder, name), join(gateway.folder, name));
		return gateway;
	};
	beforeAll(async () => {
		const original = blank();
		await original.start();
		for (const seq of [4, 8, 12]) {
			await append(original, refunds(4));
			await signedThrough(original, seq);
		}
		await original.stop();
	});
	afterAll(async () => {
		await Promise.all(made.map((gateway) => gateway.stop('SIGKILL')));
		for (const { folder, env } of made) {
			dropDatabase(env.HERMES_DATABASE_URL);
			rmSync(folder, { recursive: true });
		}
	});
	return { blank, copy };
}
