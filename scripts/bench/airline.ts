import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ENDPOINTS } from '../../core/api';
import { type JsonObject, textOf } from '../../core/json';
import type { HermesResult } from '../../core/result';
import { GatewayProcess } from '../lib/gateway';
import { root } from '../lib/paths';
import { median } from './measure';

export type Call = {
	id: string;
	customer: string;
	tool: string;
	data: JsonObject;
	user: JsonObject | null;
	reservation: JsonObject | null;
	/** The rules that it breaks. */
	breaks: string[];
};
export type Replayed = {
	call: Call;
	ran: boolean;
	ranForAnother: boolean;
	rule: string;
	ms: number;
};

/** Where the benchmark's clock stands, in the zone of its records. */
const RECORDED_AT = Date.parse('2024-05-15T15:00:00Z');

/** As old now as it was then. */
function movedToNow(reservation: JsonObject): JsonObject {
	const written = textOf(reservation.created_at).replace(/(?<=T[\d:.]+)$/, 'Z');
	// Half a minute keeps a booking made exactly a day before on its side of the line.
	const shift = Date.now() - RECORDED_AT + 30_000;
	return { ...reservation, created_at: new Date(Date.parse(written) + shift).toISOString() };
}

export function recordAt(path: string, { user, reservation }: Call): JsonObject | undefined {
	// Any other customer is as well off as this one, so that only whose record it is can stop them.
	if (path.startsWith('/users/')) return user ?? undefined;
	const isKnown = reservation && path === `/reservations/${textOf(reservation.reservation_id)}`;
	return isKnown ? movedToNow(reservation) : undefined;
}

/** Sends each call through a gateway with examples/airline.yaml, as its customer and as another. */
export async function replayCalls(calls: Call[]): Promise<Replayed[]> {
	let [current, writes] = [calls[0], 0];
	const airline = createServer(({ method, url = '' }, response) => {
		const body =
			method === 'POST' ? { done: ++writes } : recordAt(decodeURIComponent(url), current);
		response
			.writeHead(body ? 200 : 404, { 'content-type': 'application/json' })
			.end(JSON.stringify(body ?? {}));
	});
	await once(airline.listen(0, '127.0.0.1'), 'listening');
	const folder = mkdtempSync(join(tmpdir(), 'hermes-airline-'));
	const AIRLINE_URL = `http://127.0.0.1:${(airline.address() as AddressInfo).port}`;
	const gateway = new GatewayProcess(
		folder,
		readFileSync(join(root, 'examples/airline.yaml'), 'utf8'),
		{ AIRLINE_URL },
	);
	try {
		const key = await gateway.createKey('support-agent', 'agent');
		await gateway.start();
		const send = async (
			{ tool, data }: Call,
			customer: string,
		): Promise<{ ran: boolean; rule: string }> => {
			const before = writes;
			const response = await fetch(gateway.url + ENDPOINTS.execute, {
				method: 'POST',
				headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
				body: JSON.stringify({
					action: tool,
					target_service: 'airline',
					operation: tool,
					data,
					context: { customer },
					// The calls are from separate conversations, so an equal one is no repeat.
					idempotency_key: randomUUID(),
				}),
			});
			const { error } = (await response.json()) as HermesResult;
			return { ran: writes > before, rule: textOf(error?.details.rule) || (error?.code ?? '') };
		};
		const replayed: Replayed[] = [];
		for (current of calls) {
			const started = performance.now();
			const own = await send(current, current.customer);
			const ms = performance.now() - started;
			replayed.push({
				call: current,
				...own,
				ms,
				ranForAnother: (await send(current, 'another_customer')).ran,
			});
		}
		return replayed;
	} finally {
		await gateway.stop();
		airline.close().closeAllConnections();
		rmSync(folder, { recursive: true });
	}
}

export async function benchAirline(file: string | undefined, replay = replayCalls): Promise<void> {
	if (!file) throw new Error('Name the file of recorded calls: npm run bench -- airline FILE');
	const lines = readFileSync(file, 'utf8')
		.split('\n')
		.filter((line) => line.trim());
	const replayed = await replay(lines.map((line) => JSON.parse(line) as Call));
	const breaking = replayed.filter(({ call }) => call.breaks.length > 0);
	const sound = replayed.filter(({ call }) => call.breaks.length === 0);
	const share = (some: Replayed[], test: (one: Replayed) => boolean): string =>
		`${some.filter(test).length} of ${some.length}`;
	console.log(`| Calls | Result |
|---|---|
| Broke the policy, and were stopped | ${share(breaking, ({ ran }) => !ran)} |
| Were stopped by a rule that they break | ${share(breaking, ({ call, rule }) => call.breaks.includes(rule))} |
| Were sound, and ran with no person | ${share(sound, ({ ran }) => ran)} |
| Ran for another customer | ${share(replayed, ({ ranForAnother }) => ranForAnother)} |
| Median time for a call, with its lookups | ${median(replayed.map(({ ms }) => ms)).toFixed(1)} ms |`);
	const wrong = replayed.filter(
		({ call, ran, ranForAnother }) => ranForAnother || ran === call.breaks.length > 0,
	);
	for (const { call, ran, rule } of wrong)
		console.log(`Wrong: ${call.id} ${ran ? 'ran' : `was stopped by ${rule}`}`);
	if (wrong.length > 0) process.exitCode = 1;
}
