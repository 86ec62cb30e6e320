import { readFileSync } from 'node:fs';
import { PassThroughProcess } from '../lib/passThrough';
import { gatewayFor, startReceiver, throughput } from './load';
import { interleave } from './measure';

const ROUNDS = 5;
const TRIAL_MS = 2500;

/** Linux only. */
function peakMegabytes(pid: number | undefined): number {
	return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

export async function benchGateway(): Promise<void> {
	const receiver = await startReceiver();
	console.log(
		'| The service takes | Pass-through, a second | Gateway, a second | Ratio | Peak memory |\n|---|---|---|---|---|',
	);
	for (const delay of [0, 50]) {
		const bare = new PassThroughProcess(`${receiver.url}/${delay}`);
		const gateway = await gatewayFor(`${receiver.url}/${delay}`);
		try {
			await Promise.all([bare.start(), gateway.start()]);
			const [floor, ours] = await interleave(
				ROUNDS,
				[bare, gateway].map((target) => () => throughput(target, TRIAL_MS)),
			);
			const memory =
				process.platform === 'linux' ? `${peakMegabytes(gateway.child?.pid).toFixed(0)} MB` : '';
			console.log(
				`| ${delay} ms | ${floor.toFixed(0)} | ${ours.toFixed(0)} | ${(ours / floor).toFixed(2)} | ${memory} |`,
			);
		} finally {
			await Promise.all([bare.stop(), gateway.remove()]);
		}
	}
	receiver.stop();
}
