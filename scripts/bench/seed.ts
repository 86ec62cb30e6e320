import { DatabaseSync } from '@photostructure/sqlite';
import pg from 'pg';

const isPostgres = (url: string): boolean => url.startsWith('postgres://');

async function runAll(url: string, statements: string[]): Promise<void> {
	if (!isPostgres(url)) {
		const database = new DatabaseSync(url);
		database.exec(['PRAGMA cache_size = -400000', ...statements].join(';'));
		return database.close();
	}
	const client = new pg.Client(url);
	await client.connect();
	await client.query([...statements, 'ANALYZE'].join(';')).finally(() => client.end());
}

const MONTH_MS = 29 * 86_400_000;

/**
 * A month of refunds for 5,000 customers, each with two audit entries. One in ten had an approval,
 * 50 wait and 50 are unknown. The hashes are filler, so this log does not verify.
 */
export async function seed(url: string, count: number, withLog = true): Promise<void> {
	const now = Date.now();
	const numbers = (last: number): string =>
		`WITH RECURSIVE n(i) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < ${last})`;
	const hex = (value: string): string =>
		!isPostgres(url) ? `printf('%014x', ${value})` : `lpad(to_hex(${value}), 14, '0')`;
	const scattered = hex('i * 2654435761 % 4294967291');
	const at = `${now - MONTH_MS} + i * ${Math.floor(MONTH_MS / count)}`;
	const id = (prefix: string): string =>
		`'${prefix}_' || ${hex(`${(now - 3_600_000) * 1000} + i`)} || '000000000000'`;
	const action = `'{"action":"refund","target_service":"billing","operation":"refund","data":{"order":"A-' || i
		|| '","amount":19.99,"reason":"Arrived damaged"},"context":{"customer":"c' || (i % 5000) || '"}}'`;
	const outcome = `'{"status":"completed","result":{}}'`;
	const statements = [
		`${numbers(count)} INSERT INTO executions (id, requester, idempotency_key, fingerprint, route, action, rule,
			status, outcome, can_settle, alive_at, created_at, finished_at)
		SELECT ${id('exe')}, 'bench', ${scattered}, ${scattered}, 'billing.refund', ${action}, 'default',
			CASE WHEN i <= 50 THEN 'unknown' ELSE 'completed' END, ${outcome}, 0, 0, ${now}, ${now} FROM n`,
		`${numbers(count / 10 + 100)} INSERT INTO approvals (id, requester, fingerprint, route, action, editable, unused_fields,
			rule, status, votes, execution_id, created_at, expires_at)
		SELECT ${id('apr')}, 'bench', ${scattered}, 'billing.refund', ${action}, 1, '[]', 'default',
			CASE WHEN i <= 50 THEN 'pending' ELSE 'approved' END, '[]', CASE WHEN i > 50 THEN ${id('exe')} END,
			${now}, ${now + 86_400_000} FROM n`,
		`${numbers(count)} INSERT INTO audit_entries (seq, at, type, actor, requester, route, record_id, facts, payload, hash)
		SELECT (SELECT max(seq) FROM audit_entries) + i * 2 + step, ${at}, type, 'bench', 'bench', 'billing.refund', ${id('exe')},
			facts, CASE WHEN step < 0 THEN ${action} ELSE ${outcome} END, ${scattered}
		FROM n CROSS JOIN (SELECT -1 AS step, 'execution.started' AS type, '{"effect":"allow","rule":"default","environment":"production"}' AS facts
			UNION ALL SELECT 0, 'execution.finished', '{"status":"completed"}') steps`,
	];

	await runAll(url, withLog ? statements : statements.slice(0, -1));
}
