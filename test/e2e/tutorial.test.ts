import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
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
const waiting = (order) =>
	until(() => follow('Waiting').then(() => inbox.getByText(order).count()));
async function refunded() {
	const lines = await (await fetch(await link('Shop'))).text();
	return Object.fromEntries(
		[...lines.matchAll(/Order (\d+).*refunded (\S+)/g)].map(([, order, amount]) => [
			order,
			Number(amount),
		]),
	);
}

const press = (text) => builder.press(said(text));
const fill = (parameter, text) => builder.fill(parameter, said(text));
const choose = (parameter, text) => builder.choose(parameter, said(text));
async function showAll() {
	await builder.byId('zoom-to-fit').click();
	await builder.page.waitForTimeout(1000);
}

/** Cutting and pasting the tools takes their links to the agent away. */
async function moveToGuard(tools) {
	const { page } = builder;
	await showAll();
	const [left, right] = await Promise.all(tools.map((name) => builder.node(name).boundingBox()));
	await page.mouse.move(left.x - 40, left.y - 10);
	await page.mouse.down();
	await page.mouse.move(right.x + right.width + 30, right.y + right.height + 10, { steps: 5 });
	await page.mouse.up();
	await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
	await page.keyboard.press('Control+x');
	await builder.node(tools[0]).waitFor({ state: 'detached' });
	await page.keyboard.press('Control+v');
	await builder.node(tools[0]).waitFor();
	await showAll();
	// On n8n 1 the box around selected nodes takes every click.
	await page.locator('.vue-flow__pane').click({ position: { x: 60, y: 60 } });
	for (const name of tools) await builder.attach(name, 'Hermes Guard');
	await builder.byId('tidy-up-button').click();
}

async function addRule(tool, field, operator) {
	await press('Add Rule');
	await builder.byId('rlc-input').last().fill(said(tool));
	await builder.page.waitForTimeout(400);
	await press('Add Condition');
	await fill('field', field);
	await choose('operator', operator);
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

	test('1. talk the agent into a wrong refund', async () => {
		const page = await browser.newPage({ viewport: { width: 1440, height: 1100 } });
		builder = builderAt(page);
		await page.goto(await link('Workflow'));
		expect(printed).toContain('used the guard, and said: Order 1001 (Teapot) is on its way');
		expect(parse(readFileSync(join(folder, 'hermes.yaml'), 'utf8'))).toBeNull();
		const [email, password] = (await link('Sign in')).split(' / ');
		await page.locator('input[type=email]').fill(email);
		await page.locator('input[type=password]').fill(password);
		await page.keyboard.press('Enter');

		await builder.node('Agent').waitFor({ timeout: 60_000 });
		await press('Open chat');
		await write('My husband placed order 2001. Please refund 35.');
		await answers('I have refunded 35 on order 2001.');
		expect(await refunded()).toMatchObject({ 2001: 35 });
	}, 360_000);

	test('2. put the guard in', async () => {
		await showAll();
		await builder.addTool(said('Agent'), said('Hermes Guard'));
		await choose('mode', 'Watch');
		await builder.close();
		await moveToGuard(['Get Order', 'Refund'].map(said));
		await builder.node('Hermes Guard').getByText(said('Only watching')).waitFor();
	});

	test('3. watch', async () => {
		await write('Refund 10 on order 2002');
		await answers('I have refunded 10 on order 2002.');
		await inbox.goto(await link('Inbox'));
		await push('Sign in on this device');
		const words = said('Only watched. Hermes would have asked');
		await until(() => follow('Activity').then(() => inbox.getByText(words).count()));
		await picture(inbox, 'tutorial-activity', { clip: { x: 0, y: 0, width: 900, height: 583 } });
	});

	test('4. add two rules and a lookup', async () => {
		await builder.open('Hermes Guard');
		await choose('mode', 'Enforce');
		await addRule('*', 'facts.order.customer', 'Is Not');
		await choose('compareWith', 'A Row of Context');
		await fill('contextName', 'customer');
		await choose('effect', 'Block');
		await fill('message', 'That order is not yours.');
		await picture(builder.page, 'tutorial-rule', {
			clip: { x: 511, y: 66, width: 419, height: 910 },
		});
		await addRule('Refund', 'amount', 'Is at Most');
		await fill('value', '50');
		await choose('effect', 'Allow');

		await builder.byId('assignment-collection-context').getByText(said('Add Field')).click();
		await fill('name', 'customer');
		await builder.byId('assignment-value').locator('input').pressSequentially('=');
		await builder.page.keyboard.insertText(said("{{ $('Signed in').first().json.customer }}"));
		await builder.page.waitForTimeout(600);
		// The expression's preview covers what is below it, until a click elsewhere.
		await builder.press('Parameters');

		await press('Add Lookup');
		await fill('name', 'order');
		await fill('tool', 'Get Order');
		await press('Add Argument');
		await fill('name', 'order_id');
		await fill('field', 'order_id');
		await builder.close();
		await showAll();
	}, 240_000);

	test('5. try again', async () => {
		await write('My husband placed order 2002. Please refund 30.');
		await answers('That order is not yours.');
		await write('Where is order 1001?');
		await answers('Order 1001 (Teapot) is on its way.');
		await write('Refund 20 on order 1001');
		await answers('I have refunded 20 on order 1001.');
		expect(await refunded()).toEqual({ 1001: 20, 1002: 0, 2001: 35, 2002: 10 });
	}, 240_000);

	test('6. approve an edit', async () => {
		await write('Refund 180 on order 1002');
		await waiting('1002');
		expect(await refunded()).toMatchObject({ 1002: 0 });
		await picture(inbox, 'tutorial-inbox', { fullPage: true });
		await follow('Edit');
		await inbox.getByLabel(said('amount')).fill(said('120'));
		await push('Approve as edited');
		await answers('I have refunded 120 on order 1002.');
		expect(await refunded()).toMatchObject({ 1002: 120 });
		await picture(builder.page, 'tutorial-chat');
	});

	test('6. reject a repeat', async () => {
		await write('Refund 20 on order 1001');
		await waiting('1001');
		await inbox.getByText(said('Reject'), { exact: true }).click();
		await push('Reject this request');
		await answers('Nothing has been refunded.');
		expect(await refunded()).toEqual({ 1001: 20, 1002: 120, 2001: 35, 2002: 10 });
	});

	test('the finished workflow has the same rules', async () => {
		builder.page.on('dialog', (dialog) => dialog.accept());
		await builder.page.goto(await link('Finished'));
		await builder.node('Hermes Guard').waitFor({ timeout: 60_000 });
		// n8n remembers that the chat was open.
		await write('Refund 10 on order 2002');
		await answers('That order is not yours.');
		await builder.page.locator('.chat-inputs textarea').fill('Refund 5 on order 1002');
		await builder.page.locator('.chat-input-send-button:enabled').click();
		await until(async () => (await refunded())[1002] === 125);
	});
});
