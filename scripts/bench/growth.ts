import Sqlite from 'better-sqlite3';
import { gatewayFor, startReceiver, throughput, type BenchGateway } from './load';
import { interleave, millisecondsOf } from './measure';

const PAGES = [
	'/v1/executions',
	'/v1/executions?status=unknown',
	'/v1/approvals?status=pending',
	'/inbox',
	'/inbox/history',
	'/inbox/unknown',
];
const ACTION =
	'{"action":"refund","target_service":"billing","operation":"refund","data":{"order":"A-1","amount":19.99}}';

/** Old rows with random keys and fingerprints. One in ten had an approval, and 50 are unknown. */
function seed(gateway: BenchGateway, executions: number): void {
	const database = new Sqlite(gateway.env.HERMES_DATABASE_URL);
	const now = Date.now();
	const numbers = (last: number): string =>
		`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${last})`;
	const id = (prefix: string): string =>
		`printf('${prefix}_%014x000000000000', ${(now - 3_600_000) * 1000} + i)`;
	database.exec(`PRAGMA cache_size = -400000;
		${numbers(executions)} INSERT INTO executions (id, requester, idempotency_key, fingerprint, route, action, rule, status, outcome, can_settle, alive_at, created_at, finished_at)
		SELECT ${id('exe')}, 'bench', lower(hex(randomblob(18))), '', 'billing.refund', '${ACTION}', 'default',
			iif(i <= 50, 'unknown', 'completed'), '{"status":"completed","result":{}}', 0, 0, ${now}, ${now} FROM n;
		${numbers(executions / 10 + 100)} INSERT INTO approvals (id, requester, fingerprint, action, editable, unused_fields, rule, status, votes, execution_id, created_at, expires_at)
		SELECT ${id('apr')}, 'bench', lower(hex(randomblob(32))), '${ACTION}', 1, '[]', 'default',
			iif(i <= 50, 'pending', 'approved'), '[]', iif(i <= 50, NULL, ${id('exe')}), ${now}, ${now + 86_400_000} FROM n`);
	database.close();
}

/** Gives a function that times 20 reads of a page. */
async function browse(gateway: BenchGateway): Promise<(page: string) => Promise<number>> {
	const { url } = JSON.parse(
		await gateway.cli('approvers', 'invite', '--name', 'bench', '--json'),
	) as { url: string };
	const cookieOf = (response: Response): string => response.headers.getSetCookie()[0].split(';')[0];
	const form = await fetch(url);
	const body = new URLSearchParams({
		_csrf: /name="_csrf" value="([^"]+)"/.exec(await form.text())?.[1] ?? '',
	});
	const cookie = cookieOf(
		await fetch(url, {
			method: 'POST',
			body,
			headers: { cookie: cookieOf(form) },
			redirect: 'manual',
		}),
	);
	const headers = { cookie, authorization: `Bearer ${gateway.key}` };
	return (page) =>
		millisecondsOf(async () => {
			for (let count = 0; count < 20; count++) {
				const response = await fetch(gateway.url + page, { headers });
				if (!(await response.text()) || !response.ok)
					throw new Error(`${page} answered ${response.status}.`);
			}
		});
}

export async function benchGrowth(): Promise<void> {
	const receiver = await startReceiver();
	const gateways = await Promise.all([0, 1].map(() => gatewayFor(`${receiver.url}/0`)));
	const row = (name: string, [few, many]: number[]): void =>
		console.log(
			`| ${name} | ${few.toFixed(2)} | ${many.toFixed(2)} | ${(many / few).toFixed(2)} |`,
		);
	try {
		// The small one has just enough rows to fill each page.
		seed(gateways[0], 200);
		seed(gateways[1], 1_000_000);
		await Promise.all(gateways.map((gateway) => gateway.start()));
		console.log('| Time for | 200 stored, ms | 1,000,000 stored, ms | Ratio |\n|---|---|---|---|');
		const readers = await Promise.all(gateways.map(browse));
		for (const page of PAGES)
			row(
				`\`${page}\``,
				await interleave(
					9,
					readers.map((read) => async () => (await read(page)) / 20),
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
