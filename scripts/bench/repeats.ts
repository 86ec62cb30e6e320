import { setTimeout as sleep } from 'node:timers/promises';
import { gatewayFor, signIn, startReceiver, throughput, type BenchGateway } from './load';
import { interleave, median, millisecondsOf } from './measure';
import { seed } from './seed';

const SIZES = [1000, 1_000_000];
const RULE = { name: 'Once', route: 'billing.refund', same: 'order', within: 'forever' };

/** As an admin does it on the Rules page. */
async function addRule(gateway: BenchGateway): Promise<void> {
	const headers = { cookie: await signIn(gateway) };
	const form = await (await fetch(`${gateway.url}/inbox/rules/new`, { headers })).text();
	const _csrf = /name="_csrf" value="([^"]+)"/.exec(form)?.[1] ?? '';
	const body = new URLSearchParams({ ...RULE, kind: 'repeat', effect: 'block', _csrf });
	const saved = await fetch(`${gateway.url}/inbox/rules`, { method: 'POST', headers, body });
	if (!(await saved.text()).includes('is in force')) throw new Error('The rule was not saved.');
}

/** The median and the longest time of an action, sent one after another until `work` ends. */
async function waitsDuring(gateway: BenchGateway, work: Promise<unknown>): Promise<string> {
	const times: number[] = [];
	let isOver = false;
	void work.finally(() => (isOver = true));
	while (!isOver) {
		times.push(await millisecondsOf(() => throughput(gateway, 0, 1)));
		await sleep(20);
	}
	return `${median(times).toFixed(0)}, at most ${Math.max(...times).toFixed(0)}`;
}

export async function benchRepeats(urls: string[] = []): Promise<void> {
	const receiver = await startReceiver();
	const gateways = await Promise.all(
		SIZES.map((_, index) => gatewayFor(`${receiver.url}/0`, urls[index])),
	);
	try {
		const rows: string[] = [];
		for (const [index, gateway] of gateways.entries()) {
			await seed(gateway.env.HERMES_DATABASE_URL ?? '', SIZES[index], false);
			await gateway.start();
			const before = await waitsDuring(gateway, sleep(3000));
			const adding = millisecondsOf(() => addRule(gateway));
			const during = await waitsDuring(gateway, adding);
			rows.push(
				`| ${SIZES[index]} | ${((await adding) / 1000).toFixed(1)} | ${before} | ${during}`,
			);
		}
		const timesAt = async (connections: number): Promise<string[]> =>
			(
				await interleave(
					5,
					gateways.map((gateway) => () => throughput(gateway, 1000, connections)),
				)
			).map((rate) => (1000 / rate).toFixed(2));
		const [alone, together] = [await timesAt(1), await timesAt(64)];
		console.log(
			'| On record | Saving the rule, s | An action before, ms | Meanwhile, ms | With the rule, ms | Of 64 at once, ms |\n|---|---|---|---|---|---|',
		);
		for (const [index, row] of rows.entries())
			console.log(`${row} | ${alone[index]} | ${together[index]} |`);
	} finally {
		await Promise.all(gateways.map((gateway) => gateway.remove()));
		receiver.stop();
	}
}
