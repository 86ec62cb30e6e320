import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { RESERVATIONS_ENDPOINT } from '../../core/api';

export const CONNECTIONS = 64;

export type Answer = {
	status?: string;
	result?: { approval_id?: string; reservation_id?: string } | null;
	error?: { code: string } | null;
};

/** Sends a request until it is answered, taking the replicas in turn. */
export class Client {
	retries = 0;
	private turn = 0;
	private pools: Pool[] = [];
	private readonly opened = new Map<string, Pool>();

	constructor(urls: string[]) {
		this.use(urls);
	}

	/** Sends later requests to these replicas, as a load balancer would. Open ones stay where they are. */
	use(urls: string[]): void {
		this.pools = urls.map((url) => {
			const pool = this.opened.get(url) ?? new Pool(url, { connections: CONNECTIONS });
			this.opened.set(url, pool);
			return pool;
		});
	}

	async send<Body = Answer>(key: string, path: string, body?: object): Promise<Body> {
		for (let pause = 100; ; pause = Math.min(2 * pause, 800), this.retries++) {
			const answer = await this.pools[this.turn++ % this.pools.length]
				.request({
					method: body ? 'POST' : 'GET',
					path,
					headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
					body: JSON.stringify(body),
				})
				.then(async (got) => ({ code: got.statusCode, body: (await got.body.json()) as Answer }))
				.catch(() => undefined);
			// The guard does not wait for a reservation that is open, since its holder may never report.
			if (answer?.body.error?.code === 'REQUEST_IN_PROGRESS' && path !== RESERVATIONS_ENDPOINT)
				await sleep(2000);
			else if (
				!answer ||
				answer.code >= 500 ||
				(answer.code === 429 && answer.body.error?.code !== 'LIMIT_EXCEEDED')
			)
				await sleep(pause);
			else return answer.body as Body;
		}
	}

	async list<Row>(key: string, path: string): Promise<Row[]> {
		type Page = { data: Row[]; next_cursor: string | null };
		const rows: Row[] = [];
		for (let query = ''; ; ) {
			const page = await this.send<Page>(key, `${path}?limit=200${query}`);
			rows.push(...page.data);
			if (!page.next_cursor) return rows;
			query = `&cursor=${encodeURIComponent(page.next_cursor)}`;
		}
	}
}
