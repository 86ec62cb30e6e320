import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import Fastify from 'fastify';
import pg from 'pg';
import { Pool } from 'undici';

interface Action {
	idempotency_key: string;
	action: string;
	target_service: string;
	operation: string;
	data: unknown;
}

/** The least that a Hermes API can do: no key, no check and no record. With a database, it keeps a table of keys. */
async function serve(target: URL, port: number, connectionString: string): Promise<string> {
	const keys = connectionString ? new pg.Pool({ connectionString, max: 16 }) : undefined;
	await keys?.query('CREATE TABLE keys (key TEXT PRIMARY KEY, request TEXT, result TEXT)');
	const pool = new Pool(target.origin);
	const app = Fastify();
	app.post<{ Body: Action }>('/v1/actions/execute', async ({ body, headers }) => {
		if (keys)
			await keys.query('INSERT INTO keys VALUES ($1, $2)', [
				body.idempotency_key,
				JSON.stringify(body),
			]);
		const answer = await pool.request({
			method: 'POST',
			path: target.pathname + target.search,
			headers: { 'content-type': 'application/json' },
			body: JSON.stringify(body.data),
		});
		const success = answer.statusCode < 300;
		const result = { status: answer.statusCode, body: await answer.body.json() };
		if (keys)
			await keys.query('UPDATE keys SET result = $2 WHERE key = $1', [
				body.idempotency_key,
				JSON.stringify(result),
			]);
		return {
			success,
			status: success ? 'completed' : 'failed',
			action: body.action,
			target_service: body.target_service,
			operation: body.operation,
			result,
			error: success ? null : { code: 'SERVICE_ERROR', message: `HTTP ${answer.statusCode}` },
			approval_required: false,
			correlation_id: headers['x-correlation-id'] ?? '',
			idempotency_key: headers['idempotency-key'] ?? '',
			executed_at: new Date().toISOString(),
		};
	});
	return await app.listen({ host: '127.0.0.1', port });
}

/** A child process that posts each action's `data` to `target`, which must answer with JSON. */
export class PassThroughProcess {
	url = '';
	child: ChildProcess | undefined;

	constructor(
		private readonly target: string,
		private readonly database = '',
	) {}

	/** A later start listens on the same port. */
	async start(): Promise<void> {
		const port = this.url ? new URL(this.url).port : '0';
		const child = fork(__filename, [this.target, port, this.database], {
			execArgv: ['--import', 'tsx'],
		});
		this.child = child;
		this.url = await new Promise<string>((resolve, reject) => {
			child.once('message', resolve);
			child.once('exit', () => reject(new Error('The pass-through did not start.')));
		});
	}

	async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
		if (this.child?.kill(signal)) await once(this.child, 'exit');
	}
}

if (require.main === module) {
	process.once('disconnect', () => process.exit());
	void serve(new URL(process.argv[2]), Number(process.argv[3]), process.argv[4]).then((url) =>
		process.send?.(url),
	);
}
