import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { installPackedNode } from '../../../scripts/lib/n8n/pack';
import { freePort } from '../../../scripts/lib/n8n/port';
import { N8nProcess } from '../../../scripts/lib/n8n/process';
import { findPostgres, PostgresProcess } from '../../../scripts/lib/postgres';
import { until } from '../../support/until';
import { startN8n } from './instance';

export const canRunQueue = () => findPostgres() && !spawnSync('redis-server', ['-v']).error;

async function startWorker(main, name, cleanUps) {
	const worker = new N8nProcess(main.runtime, join(main.folder, name), main.env);
	installPackedNode(worker.folder);
	// A worker opens no port, but builds resume URLs from this one.
	worker.port = main.port;
	worker.child = await worker.spawn('worker', '--concurrency=2');
	cleanUps.push(() => worker.stop('SIGKILL'));
	await until(() => worker.child.exitCode !== null || worker.log.includes('now ready'), 240_000);
	if (worker.child.exitCode !== null) throw new Error(`A worker did not start:\n${worker.log}`);
	const timesStarted = (id) => worker.log.split(`Worker started execution ${id} `).length - 1;
	return Object.assign(worker, { timesStarted });
}

/** Redis, PostgreSQL, one main and two workers. Call the `cleanUps` last to first, come what may. */
export async function startQueue(cleanUps) {
	const redisPort = String(await freePort());
	const redis = spawn('redis-server', ['--bind', '127.0.0.1', '--port', redisPort, '--save', ''], {
		stdio: 'ignore',
	});
	const postgres = new PostgresProcess();
	cleanUps.push(
		() => redis.kill(),
		() => postgres.remove(),
	);
	await postgres.start();
	const database = new URL(await postgres.createDatabase());
	const main = await startN8n({
		EXECUTIONS_MODE: 'queue',
		QUEUE_BULL_REDIS_HOST: '127.0.0.1',
		QUEUE_BULL_REDIS_PORT: redisPort,
		DB_TYPE: 'postgresdb',
		DB_POSTGRESDB_HOST: database.hostname,
		DB_POSTGRESDB_PORT: database.port,
		DB_POSTGRESDB_USER: database.username,
		DB_POSTGRESDB_DATABASE: database.pathname.slice(1),
		N8N_ENCRYPTION_KEY: randomUUID(),
	});
	cleanUps.push(main.close);
	const workers = await Promise.all(['a', 'b'].map((name) => startWorker(main, name, cleanUps)));
	return { client: main.client, workers };
}
