import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { launchChromium } from '../lib/chromium';
import { GatewayProcess } from '../lib/gateway';
import { interleave, millisecondsOf } from './measure';

const config = {
	policy: {
		rules: [
			{
				name: 'large',
				route: 'gmail.send',
				when: 'data.amount > 100',
				effect: 'approve',
				approvers: ['lead'],
			},
		],
	},
};

async function fill(gateway: GatewayProcess): Promise<string> {
	const headers = {
		authorization: `Bearer ${await gateway.createKey('bench', 'agent')}`,
		'content-type': 'application/json',
	};
	async function post(path: string, body: object): Promise<{ id: string }> {
		return (
			await fetch(gateway.url + path, { method: 'POST', headers, body: JSON.stringify(body) })
		).json() as Promise<{ id: string }>;
	}
	const ask = (n: number): Promise<unknown> =>
		post('/v1/approvals', {
			action: 'send_email',
			target_service: 'gmail',
			operation: 'send',
			data: {
				to: `customer${n}@example.com`,
				subject: `Order ${n}`,
				body: 'Your refund is on its way.',
				amount: n % 500,
			},
			on_approval: 'report',
			batch: n < 1000 ? { key: 'nightly', kind: 'batch', position: n } : undefined,
		});
	for (let start = 0; start < 11_000; start += 100)
		await Promise.all(Array.from({ length: 100 }, (_, n) => ask(start + n)));
	return (await post('/v1/batches/nightly/close', {})).id;
}

/** Milliseconds from asking for each page until Chromium has drawn it. */
export async function timePages(
	page: Page,
	base: string,
	paths: Record<string, string>,
): Promise<void> {
	const drawn = (path: string) => (): Promise<number> =>
		millisecondsOf(async () => {
			await page.goto(base + path);
			await page.evaluate('new Promise((done) => requestAnimationFrame(() => setTimeout(done)))');
		});
	const times = await interleave(5, Object.values(paths).map(drawn));
	console.table(
		Object.fromEntries(
			Object.keys(paths).map((name, index) => [name, { ms: Math.round(times[index]) }]),
		),
	);
}

export async function benchInbox(): Promise<void> {
	const folder = mkdtempSync(join(tmpdir(), 'hermes-bench-'));
	const gateway = new GatewayProcess(folder, config);
	await gateway.start();
	const browser = await launchChromium();
	try {
		const batch = await fill(gateway);
		const page = await browser.newPage();
		await page.goto((await gateway.cli('approvers', 'invite', '--name', 'lead')).split('\n')[0]);
		await page.getByRole('button').click();
		await timePages(page, `${gateway.url}/inbox`, {
			'A batch of 1,000': `/batches/${batch}`,
			'Waiting, with 10,000 and that batch': '',
			'The same, searched': '?q=order+7781',
			'The same, mine to decide': '?mine=1',
		});
	} finally {
		await Promise.all([browser.close(), gateway.stop()]);
		rmSync(folder, { recursive: true });
	}
}
