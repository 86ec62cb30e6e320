import { PassThroughProcess } from '../lib/passThrough';
import { PostgresProcess } from '../lib/postgres';
import { gatewayFor, startHelper, startReceiver, throughput } from './load';
import { interleave } from './measure';

const ROUNDS = 3;
const TRIAL_MS = 3000;

function row(name: string, [other, ours]: number[]): void {
	console.log(
		`| ${name} | ${other.toFixed(0)} | ${ours.toFixed(0)} | ${(ours / other).toFixed(2)} |`,
	);
}

export async function benchPostgres(): Promise<void> {
	const [postgres, receiver] = [new PostgresProcess(), await startReceiver()];
	const stops: Array<() => unknown> = [() => postgres.remove(), receiver.stop];
	async function databaseAt(roundTripMs: number): Promise<string> {
		const relay = await startHelper('relay.ts', postgres.port, roundTripMs);
		stops.push(relay.stop);
		return (await postgres.createDatabase()).replace(`:${postgres.port}`, `:${relay.port}`);
	}
	async function gatewayOn(url: string): ReturnType<typeof gatewayFor> {
		const gateway = await gatewayFor(`${receiver.url}/0`, url);
		stops.push(gateway.remove);
		await gateway.start();
		return gateway;
	}
	try {
		await postgres.start();
		console.log('| Actions a second | The other | Gateway | Ratio |\n|---|---|---|---|');
		const keyTable = new PassThroughProcess(`${receiver.url}/0`, await databaseAt(2));
		stops.push(() => keyTable.stop());
		await keyTable.start();
		const near = [keyTable, await gatewayOn(await databaseAt(2))];
		row(
			'2 ms away, against the key table',
			await interleave(
				ROUNDS,
				near.map((target) => () => throughput(target, TRIAL_MS)),
			),
		);

		const far = await databaseAt(20);
		const replicas = [await gatewayOn(far), await gatewayOn(far)];
		const serving = (count: number) => async (): Promise<number> => {
			const rates = await Promise.all(
				replicas.slice(0, count).map((replica) => throughput(replica, TRIAL_MS, 32)),
			);
			return rates.reduce((sum, rate) => sum + rate);
		};
		row('20 ms away, two replicas against one', await interleave(ROUNDS, [serving(1), serving(2)]));
	} finally {
		for (const stop of stops.reverse()) await stop();
	}
}
