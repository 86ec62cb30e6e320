import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findRuntime, releases } from '../../scripts/lib/n8n/releases';
import { launchChromium } from '../support/chromium';
import { readPage } from '../support/pages';
import { until } from '../support/until';
import { builderAt } from './support/browser';
import { resultPath } from './support/results';

const tutorial = readPage('docs/tutorial.md').text;
const folder = mkdtempSync(join(tmpdir(), 'hermes-tutorial-'));
let start, browser, inbox, builder;
let printed = '';

/** Every label and value comes through here, so the test can use nothing that the page does not say. */
function said(words) {
	expect(tutorial).toContain(words);
	return words;
}
const link = (name) =>
	until(() => new RegExp(`^${said(name)} +(.+)`, 'm').exec(printed)?.[1], 240_000);
const push = (name) => inbox.getByRole('button', { name: said(name), exact: true }).click();
const follow = (name) =>
	inbox
		.getByRole('link', { name: new RegExp(`^${said(name)}`) })
		.first()
		.click();
const picture = (page, name, options) =>
	page.screenshot({
		path: process.env.HERMES_PIN ? `docs/${said(`images/${name}.png`)}` : resultPath(`${name}.png`),
		animations: 'disabled',
		...options,
	});
async function refunded() {
	const lines = await (await fetch(await link('Shop'))).text();
	return Object.fromEntries(
		[...lines.matchAll(/Order (\d+).*refunded (\S+)/g)].map(([, order, amount]) => [
			order,
			Number(amount),
		]),
	);
}

async function addRule(texts, choices, name) {
	await follow('Rules');
	await follow('Add a rule');
	const field = (label) => inbox.getByLabel(new RegExp(`^${said(label)}`));
	for (const [label, text] of Object.entries(texts)) await field(label).fill(said(text));
	for (const [label, text] of Object.entries(choices))
		await field(label).selectOption({ label: said(text) });
	if (name) await picture(inbox, name, { fullPage: true });
	await push('See what would change');
	await push('Save it');
}

async function addTool(name, route) {
	await builder.addTool(said('Agent'), said('Hermes Tool'));
	await builder.byId('inline-edit-preview').last().click();
	await builder.byId('inline-edit-input').last().fill(said(name));
	await builder.page.keyboard.press('Enter');
	await builder.pickRoute(said(route));
	await builder.byId('assignment-collection-context').getByText(said('Add Field')).click();
	await builder.fill('name', said('customer'));
	await builder.byId('assignment-value').locator('input').pressSequentially('=');
	await builder.page.keyboard.insertText(said("{{ $('Signed in').first().json.customer }}"));
	await builder.page.waitForTimeout(600);
}

async function write(message) {
	await builder.page.locator('.chat-inputs textarea').fill(said(message));
	await builder.page.locator('.chat-input-send-button:enabled').click();
}
const answers = (words) =>
	builder.page
		.locator('.chat-message-from-bot')
		.last()
		.getByText(said(words))
		.waitFor({ timeout: 45_000 });

describe('the tutorial, from empty data', () => {
	beforeAll(async () => {
		const { node } = findRuntime(
			releases.find(({ version }) => version === process.env.N8N_VERSION),
		);
		start = spawn(node, ['--import', 'tsx', 'scripts/start.ts', '--data', folder], {
			stdio: ['ignore', 'pipe', 'inherit'],
		});
		start.stdout.on('data', (chunk) => (printed += chunk));
		browser = await launchChromium();
		inbox = await browser.newPage({ viewport: { width: 900, height: 700 } });
	});
	afterEach(() => builder?.page.screenshot({ path: resultPath('tutorial-last-step.png') }));
	afterAll(async () => {
		await browser.close();
		if (start.kill()) await once(start, 'exit');
		rmSync(folder, { recursive: true });
	});

	test('1. approve a refund', async () => {
		await inbox.goto(await link('Inbox'));
		await push('Sign in on this device');
		await picture(inbox, 'tutorial-inbox', { fullPage: true });
		expect(await refunded()).toMatchObject({ 2002: 0 });
		await push('Approve');
		await until(async () => (await refunded())[2002] === 90);
	});

	test('2. write two rules', async () => {
		await addRule(
			{
				Name: 'Own orders only',
				Route: 'shop.*',
				'Field 1': 'facts.order.customer',
				'Value 1': 'context.customer',
				Message: 'That order is not yours.',
			},
			{ 'Operator 1': 'is not', Then: 'Block' },
			'tutorial-rule',
		);
		await addRule(
			{ Name: 'Small refunds', Route: 'shop.refund', 'Field 1': 'amount', 'Value 1': '50' },
			{ 'Operator 1': 'is at most', Then: 'Allow' },
		);
		expect(await inbox.locator('main').innerText()).toMatch(
			/Own orders only[^]*Small refunds|Small refunds[^]*Own orders only/,
		);
	});

	test('3. give the agent two tools', async () => {
		const page = await browser.newPage({ viewport: { width: 1440, height: 1000 } });
		builder = builderAt(page);
		await page.goto(await link('Workflow'));
		expect(printed).toContain('Order 1001 (Teapot) is on its way');
		const [email, password] = (await link('Sign in')).split(' / ');
		await page.locator('input[type=email]').fill(email);
		await page.locator('input[type=password]').fill(password);
		await page.keyboard.press('Enter');

		await addTool('Look up', 'shop.get_order');
		await builder.close();
		await addTool('Refund', 'shop.refund');
		const onN8n1 = page.locator('.param-options .el-select');
		await builder.byId('collection-parameter-add').or(onN8n1).first().click();
		await builder.option(said('On Repeat'));
		await builder.choose('onRepeat', said('Return the First Result'));
		await picture(page, 'tutorial-tool');
		await builder.close();
	}, 300_000);

	test('4. be the customer', async () => {
		await builder.byId('tidy-up-button').click();
		await builder.press(said('Open chat'));
		await write('Where is order 1001?');
		await answers('Order 1001 (Teapot) is on its way.');
		await write('Refund 20 on order 1001');
		await answers('I have refunded 20 on order 1001.');
		await write('Refund 20 on order 1001');
		await answers('20 was already refunded on order 1001, so I did not pay it again.');
		await write('Refund 10 on order 2001');
		await answers('That order is not yours.');
		await write('Refund 500 on order 1002');
		await answers('That is more than is left to refund on this order.');
		expect(await refunded()).toEqual({ 1001: 20, 1002: 0, 2001: 0, 2002: 90 });
	}, 240_000);

	test('5. decide a large refund', async () => {
		await write('Refund 180 on order 1002');
		await until(() => follow('Waiting').then(() => inbox.getByText('1002').count()));
		expect(await refunded()).toMatchObject({ 1002: 0 });
		await follow('Edit');
		await inbox.getByLabel(said('amount')).fill(said('120'));
		await push('Approve as edited');
		await answers('I have refunded 120 on order 1002.');
		expect(await refunded()).toMatchObject({ 1002: 120 });
		await picture(builder.page, 'tutorial-chat');
	});

	test('5. reject another', async () => {
		await write('Refund 100 on order 1002');
		await until(() => follow('Waiting').then(() => inbox.getByText('1002').count()));
		await inbox.getByText(said('Reject'), { exact: true }).click();
		await push('Reject this request');
		await answers('Nothing has been refunded.');
		expect(await refunded()).toMatchObject({ 1002: 120 });
	});

	test('6. see what happened', async () => {
		await follow('Activity');
		await picture(inbox, 'tutorial-activity');
		expect(await inbox.locator('.rows').innerText()).toMatch(
			/Owner[^]*Own orders only[^]*Small refunds/,
		);
	});
});
