import { DatabaseSync } from '@photostructure/sqlite';
import { readFileSync } from 'node:fs';
import { gatewayFor, startReceiver, throughput, type BenchGateway } from './load';
import { interleave } from './measure';

const TRIAL_MS = 2000;
const policy = {
	limits: [{ name: 'daily', route: 'billing.refund', per: '1d', count: 100_000_000 }],
};

/** Linux only. The process's own time and the system's, which it counts in hundredths of a second. */
function cpuMicroseconds({ child }: BenchGateway): number {
	const [user, system] = readFileSync(`/proc/${child?.pid}/stat`, 'utf8')
		.split(') ')[1]
		.split(' ')
		.slice(11);
	return (Number(user) + Number(system)) * 10_000;
}

/** Copies the account's first entry. The gateway adds the totals up again. */
function fillWindow(gateway: BenchGateway): void {
	const database = new DatabaseSync(gateway.env.HERMES_DATABASE_URL ?? '', { timeout: 5000 });
	database.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
		INSERT INTO limit_usage (name, amount, execution_id, at)
		SELECT name, amount, execution_id || i, at FROM n, (SELECT * FROM limit_usage LIMIT 1);
		DELETE FROM limit_totals`);
	database.close();
}

export async function benchLimits(): Promise<void> {
	const receiver = await startReceiver();
	const gateways = await Promise.all(
		[0, 1].map(() => gatewayFor(`${receiver.url}/0`, undefined, { policy })),
	);
	try {
		for (const gateway of gateways) await gateway.start().then(() => throughput(gateway, 100));
		fillWindow(gateways[1]);
		const trials = gateways.map((gateway) => async () => {
			const before = cpuMicroseconds(gateway);
			const count = ((await throughput(gateway, TRIAL_MS)) * TRIAL_MS) / 1000;
			return (cpuMicroseconds(gateway) - before) / count;
		});
		const [empty, full] = await interleave(3, trials);
		console.log(
			'| CPU for an action | Window starts empty, µs | With 100,000, µs | Ratio |\n|---|---|---|---|',
		);
		console.log(
			`| One limit | ${empty.toFixed(0)} | ${full.toFixed(0)} | ${(full / empty).toFixed(2)} |`,
		);
	} finally {
		await Promise.all(gateways.map((gateway) => gateway.remove()));
		receiver.stop();
	}
}
