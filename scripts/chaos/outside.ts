import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { chance } from './plan';

/** `key` is the call's Idempotency-Key, which its sender sets to the execution's id. */
export type Effect = { n: number; amount: number; key: string };
type Event = {
	type: string;
	data: {
		id: string;
		status: string;
		created_at: string;
		finished_at?: string;
		outcome?: { status: string } | null;
		result?: { error: { message: string } | null };
	};
};
/** An execution that was given up because its lease had lapsed. */
export type Lapse = { startedAt: number; lapsedAt: number };

export function eventName(type: string, id: string, status: string): string {
	return `${type} ${id} ${status}`;
}

/** The world beyond the gateway: the APIs `/plain` and `/keyed`, and the subscribers at `/events`. */
export class Outside {
	url = '';
	readonly effects: Effect[] = [];
	readonly events = new Set<string>();
	/** Events that came again as a new message, and so were written twice. */
	readonly repeatedEvents = new Set<string>();
	readonly lapses = new Map<string, Lapse>();
	/** The APIs answer no call until this has resolved. */
	holdUntil: Promise<unknown> | undefined;
	/** How many calls wait for that. */
	held = 0;
	lastEventAt = 0;
	dropped = 0;
	private readonly calls = new Map<number, number>();
	private readonly messageIds = new Map<string, string>();
	private readonly keys = new Set<string>();
	private readonly server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
		if (request.method === 'GET') return void response.end('{"open":true}');
		json(request).then(
			(body) =>
				request.url?.startsWith('/events')
					? this.hear(body as Event, request, response)
					: this.write(body as Effect, request, response),
			// The sender was killed midway.
			() => response.destroy(),
		);
	});

	constructor(private readonly seed: number) {}

	private hear({ type, data }: Event, request: IncomingMessage, response: ServerResponse): void {
		const name = eventName(type, data.id, data.status);
		const messageId = String(request.headers['webhook-id']);
		// An approval finishes a second time when its unknown outcome is settled.
		const news = `${name} ${data.outcome?.status ?? ''}`;
		if ((this.messageIds.get(news) ?? messageId) !== messageId) this.repeatedEvents.add(news);
		this.events.add(name);
		this.messageIds.set(news, messageId);
		if (data.result?.error?.message.startsWith('The gateway stopped midway.')) {
			const [startedAt, lapsedAt] = [data.created_at, data.finished_at ?? ''].map(Date.parse);
			this.lapses.set(data.id, { startedAt, lapsedAt });
		}
		this.lastEventAt = Date.now();
		response.end();
	}

	private async write(
		{ n, amount }: Effect,
		request: IncomingMessage,
		response: ServerResponse,
	): Promise<void> {
		const key = String(request.headers['idempotency-key']);
		const isKeyed = request.url?.startsWith('/keyed');
		const call = (this.calls.get(n) ?? 0) + 1;
		this.calls.set(n, call);
		const fate = chance(this.seed, 'fate', n);
		response.setHeader('content-type', 'application/json');
		if (!isKeyed && call === 1 && fate > 0.99) {
			response.writeHead(422).end('{"error":"refused"}');
			return;
		}
		if (!isKeyed || !this.keys.has(key)) this.effects.push({ n, amount, key });
		this.keys.add(key);
		await sleep(10 * chance(this.seed, 'delay', n));
		this.held++;
		await this.holdUntil;
		this.held--;
		// Seven in a row outlast the gateway's first tries, which leaves an unknown to settle later.
		const drops = isKeyed && fate < 0.002 ? 7 : fate < 0.02 ? 1 : 0;
		if (call > drops) response.end(JSON.stringify({ n }));
		else {
			this.dropped++;
			response.destroy();
		}
	}

	async start(): Promise<void> {
		await once(this.server.listen(0, '127.0.0.1'), 'listening');
		this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
	}
}
