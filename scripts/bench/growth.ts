import { setTimeout as sleep } from 'node:timers/promises';
import { seed } from './seed';
import { gatewayFor, signIn, startReceiver, throughput, type BenchGateway } from './load';
import { interleave, millisecondsOf } from './measure';

const READS = 3;
const PAGES = [
	'/v1/executions',
	'/v1/executions?status=unknown',
	'/v1/approvals?status=pending',
	'/inbox',
	'/inbox?q=order+42',
	'/inbox/unknown',
	'/inbox/activity',
	'/inbox/activity?q=A-77',
	'/inbox/activity?q=c77+damaged',
	'/inbox/activity?q=dama',
	'/inbox/activity?q=order+4417',
	'/inbox/activity?q=19.990',
	'/inbox/activity?q=%22A-77%22',
	'/inbox/activity?q=arr+dam+refund+77123',
	'/inbox/activity?status=blocked',
	'/inbox/overview',
];

/** Gives a function that times a few reads of a page. */
async function browse(gateway: BenchGateway): Promise<(page: string) => Promise<number>> {
	const headers = { cookie: await signIn(gateway), authorization: `Bearer ${gateway.key}` };
	return (page) =>
		millisecondsOf(async () => {
			for (let count = 0; count < READS; count++) {
				const response = await fetch(gateway.url + page, { headers });
				if (!(await response.text()) || !response.ok)
					throw new Error(`${page} answered ${response.status}.`);
			}
		});
}

/** Activity is made from the audit log in the background, as after an upgrade. */
async function awaitActivity({ url, key }: BenchGateway, count: number): Promise<void> {
	const headers = { authorization: `Bearer ${key}` };
	const newest = async (): Promise<string> =>
		(await fetch(`${url}/v1/activity?limit=1`, { headers })).text();
	while (!(await newest()).includes(`"A-${count}"`)) await sleep(2000);
}

export async function benchGrowth(urls: string[] = []): Promise<void> {
	const receiver = await startReceiver();
	const gateways = await Promise.all(
		[0, 1].map((index) => gatewayFor(`${receiver.url}/0`, urls[index])),
	);
	const row = (name: string, [few, many]: number[]): void =>
		console.log(
			`| ${name} | ${few.toFixed(2)} | ${many.toFixed(2)} | ${(many / few).toFixed(2)} |`,
		);
	try {
		// The small one has just enough rows to fill each page.
		for (const [index, count] of [200, 1_000_000].entries()) {
			await seed(gateways[index].env.HERMES_DATABASE_URL ?? '', count);
			await gateways[index].start();
			const tookMs = await millisecondsOf(() => awaitActivity(gateways[index], count));
			console.log(`Activity for ${count} actions was made in ${(tookMs / 1000).toFixed(0)} s.\n`);
		}
		console.log('| Time for | 200 stored, ms | 1,000,000 stored, ms | Ratio |\n|---|---|---|---|');
		const readers = await Promise.all(gateways.map(browse));
		for (const page of PAGES)
			row(
				`\`${page}\``,
				await interleave(
					9,
					readers.map((read) => async () => (await read(page)) / READS),
				),
			);
		row(
			'An action',
			await interleave(
				5,
				gateways.map((gateway) => async () => 1000 / (await throughput(gateway, 2500))),
			),
		);
	} finally {
		await Promise.all(gateways.map((gateway) => gateway.remove()));
		receiver.stop();
	}
}
