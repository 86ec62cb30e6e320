import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import Fastify from 'fastify';
import { Pool } from 'undici';

interface Action {
	action: string;
	target_service: string;
	operation: string;
	data: unknown;
}

/** The least that a Hermes API can do: no key, no check and no record. */
async function serve(target: URL, port: number): Promise<string> {
	const pool = new Pool(target.origin);
	const app = Fastify();
	app.post<{ Body: Action }>('/v1/actions/execute', async ({ body, headers }) => {
		const answer = await pool.request({
			method: 'POST',
			path: target.pathname + target.search,
			headers: { 'content-type': 'application/json' },
			body: JSON.stringify(body.data),
		});
		const success = answer.statusCode < 300;
		return {
			success,
			status: success ? 'completed' : 'failed',
			action: body.action,
			target_service: body.target_service,
			operation: body.operation,
			result: { status: answer.statusCode, body: await answer.body.json() },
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

	constructor(private readonly target: string) {}

	/** A later start listens on the same port. */
	async start(): Promise<void> {
		const port = this.url ? new URL(this.url).port : '0';
		const child = fork(__filename, [this.target, port], { execArgv: ['--import', 'tsx'] });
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
	void serve(new URL(process.argv[2]), Number(process.argv[3])).then((url) => process.send?.(url));
}
