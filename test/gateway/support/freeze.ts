import { DatabaseSync } from '@photostructure/sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { ON_POSTGRES, psql } from '../../support/store';
import { until } from '../../support/until';

const WRITERS = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
	AND backend_type = 'client backend' AND xact_start IS NOT NULL AND pid <> pg_backend_pid()`;

function isBeingWritten(url) {
	if (ON_POSTGRES) return psql(url, WRITERS).trim() !== '0';
	const database = new DatabaseSync(url, { timeout: 0 });
	try {
		database.exec('BEGIN IMMEDIATE; ROLLBACK');
		return false;
	} catch (error) {
		if (error.sqliteCodeName.startsWith('SQLITE_BUSY')) return true;
		throw error;
	} finally {
		database.close();
	}
}

export const thaw = (replica) => replica.child.kill('SIGCONT');

/** Stops a replica between transactions. Inside one, it would hold up the others too. */
export function freeze(replica) {
	return until(async () => {
		replica.child.kill('SIGSTOP');
		await sleep(20);
		if (!isBeingWritten(replica.env.HERMES_DATABASE_URL)) return true;
		thaw(replica);
		return false;
	});
}

/** Lets time pass until `read` gives something. In small steps: a watcher distrusts a long gap. */
export function outwait(clock, read) {
	return until(async () => {
		const value = await read();
		if (value) return value;
		clock.advance(2000);
		await sleep(250);
		return false;
	});
}
