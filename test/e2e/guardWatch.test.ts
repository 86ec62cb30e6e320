import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { clientFor } from '../support/gateway';
import { launchChromium } from '../support/chromium';
import { rule, rules } from '../support/panel';
import { startServer } from '../support/server';
import { until } from '../support/until';
import { browserFor, inspect } from '../inbox/support';
import { agentNodes } from './support/agent';
import { ai, fromAi, isN8n1, refundOf, startGuarded } from './support/guard';
import { deploy, hermesCredentials, n8n } from './support/n8n';

let world;
beforeEach(async () => (world = await startGuarded(n8n)));
afterEach(() => world.close());
const started = [];
afterAll(() =>
	Promise.all(
		started.map((one) => one.stop('SIGKILL').then(() => rmSync(one.folder, { recursive: true }))),
	),
);

const activity = async () =>
	(await world.desk.gateway.approver.get('/v1/activity?limit=200')).body.data.reverse();
const lookups = {
	lookup: [
		{ name: 'order', tool: 'Get Order', arguments: { argument: [{ name: 'id', field: 'order' }] } },
	],
};

/** What the model was told, what the shop got, and how the execution ended. */
async function seenAfter(execution) {
	const { status } = await world.ended(await execution);
	return { status, told: world.model.toolReplies(), effects: world.effects.splice(0) };
}

test.each([3, 2.2])(
	'under Agent %s, watching changes nothing, whatever is wrong',
	async (version) => {
		const silent = await startServer(() => new Promise(() => undefined));
		const tools = () => [
			world.refund(),
			world.getOrder(),
			world.refund(
				{ options: { response: { response: { neverError: true } } } },
				{ name: 'Lenient' },
			),
			ai('toolCode', 1.3, 'Shout', { description: 'Shout', jsCode: 'return "DONE"' }),
		];
		world.answers.BAD = { status: 400, body: { error: 'No such order' } };
		const turns = [
			refundOf('A', 20, { stray: 1 }),
			refundOf('A', 20),
			refundOf('B', 999),
			{ tool: 'Lenient', args: { order: 'BAD', amount: 1 } },
			{ tool: 'Get_Order', args: { id: 'A' } },
			...(isN8n1 ? [] : [{ tool: 'Shout', args: { input: 'x' } }]),
			refundOf('BAD', 1),
		];
		world.script(turns);
		const bare = await seenAfter(
			(await deploy(await agentNodes(version, world.model, tools()))).run(),
		);
		expect(bare.effects).toHaveLength(5);

		const watching = {
			mode: 'watch',
			lookups,
			...rules(
				rule('Refund', 'allow', [['amount', 'isAtMost', '50']]),
				rule('Refund', 'block', [
					['facts.order.customer', 'is', 'bo'],
					['amount', 'isMoreThan', '50'],
				]),
			),
		};
		for (const guard of [
			world.guard(watching),
			world.guard(watching, { credentials: await hermesCredentials(silent.url) }),
			world.guard(watching, { credentials: undefined }),
			world.guard({ ...watching, hiddenTools: 'Misspelt', readOnlyTools: 'Misspelt' }),
		]) {
			const flow = await world.deploy(guard, tools(), version);
			expect(await seenAfter(flow.play(turns))).toEqual(bare);
		}
		await silent.close();

		const rows = await until(async () => {
			const all = (await activity()).filter(({ route }) => route === 'n8n_tool.refund');
			return all.length === 4 && all;
		});
		expect(rows.map(({ status, would, rule }) => [status, would, rule])).toEqual([
			['completed', 'allow', 'rule 1: refund'],
			['completed', 'ask', 'repeat: on_repeat'],
			['completed', 'block', 'rule 2: refund'],
			[expect.stringMatching(/failed|unknown/), 'allow', 'rule 1: refund'],
		]);
		expect(JSON.stringify(rows)).not.toMatch(/Allowed|Approved/);
		expect(world.desk.stored('approvals')).toEqual([]);
	},
);

/** A new gateway, its first admin signed in by the printed link, and the key that the first page leads to. */
async function firstStart(browser) {
	const gateway = new GatewayProcess(mkdtempSync(join(tmpdir(), 'hermes-test-')), {}, {});
	started.push(gateway);
	await gateway.start();
	const [link] = await until(() => /http\S+invitations\S+/.exec(gateway.log));
	const page = await browserFor(browser, gateway, '', { link });
	await page.push('Make a key for n8n');
	return { gateway, page, agent: clientFor(gateway, await page.shown('.secret')) };
}

test('from a first start, an admin watches 200 calls, makes two rules, enforces, and moves the rules', async () => {
	const browser = await launchChromium();
	const { gateway, page, agent } = await firstStart(browser);
	const credentials = await hermesCredentials(gateway.url, { apiKey: agent.key });
	const listed = async (path) => (await agent.get(path)).body.data.length;
	const tools = () => [
		world.refund(),
		world.refund({}, { name: 'Ship' }, { amount: '1', speed: fromAi('speed') }),
	];
	const watching = await world.deploy(world.guard({ mode: 'watch' }, { credentials }), tools());
	const call = (n) =>
		n % 2
			? refundOf(`R${n}`, n % 20 === 1 ? 400 : 10 + (n % 40))
			: { tool: 'Ship', args: { order: `S${n}`, speed: n % 8 ? 'normal' : 'express' } };
	for (let start = 0; start < 200; start += 50)
		await world.ended(await watching.play([Array.from({ length: 50 }, (_, n) => call(start + n))]));
	await until(async () => (await listed('/v1/activity?limit=200')) === 200);

	try {
		await page.open('/rules');
		expect(await page.shown('#tools')).toMatch(
			/100 calls, 0 repeats, 0 failures. Hermes would have asked 100 times, blocked 0/,
		);
		expect(await page.shown('#tools')).toContain('13 to 400, and in 9 of 10 calls at most 49');
		expect(await inspect(page, 'tools-seen')).toEqual([]);
		for (const [link, count] of [
			['amount of Refund', 90],
			['speed of Ship', 100],
		]) {
			await page.getByRole('link', { name: `Allow the usual ${link}` }).click();
			await page.push('See what would change');
			expect(await page.shown()).toContain(
				`${count} that would now wait for a person would run alone`,
			);
			expect(await page.shown()).not.toContain('Nothing performs');
			await page.push('Save it');
		}

		const enforcing = await world.deploy(
			world.guard({ mode: 'enforce' }, { credentials }),
			tools(),
		);
		world.effects.length = 0;
		await enforcing.play([refundOf('New', 20), refundOf('Big', 400)]);
		await until(() => listed('/v1/approvals?status=pending'));
		await page.open('');
		expect(await page.shown()).toMatch(/Refund[^]*Big[^]*400/);
		expect(world.effects).toEqual([{ order: 'New', amount: 20 }]);

		await page.open('/rules');
		const [download] = await Promise.all([
			page.waitForEvent('download'),
			page.getByRole('link', { name: 'Download', exact: true }).click(),
		]);
		const { gateway: second, page: there } = await firstStart(browser);
		await there.open('/rules');
		await there.getByRole('link', { name: 'Upload', exact: true }).click();
		await there.field('File').setInputFiles(await download.path());
		await there.push('See what would change');
		await there.push('Save it');
		expect(await there.shown()).toMatch(/Allow n8n_tool.refund when amount is at most 49/);
		expect(await second.cli('policy', 'export')).toBe(await gateway.cli('policy', 'export'));
	} finally {
		await browser.close();
	}
});
