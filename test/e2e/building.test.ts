import { launchChromium } from '../support/chromium';
import { until } from '../support/until';
import { agentNodes, startModel } from './support/agent';
import { ended, startReviewDesk } from './support/approvals';
import { builderAt, openEditor } from './support/browser';
import { refundOf, startGuarded } from './support/guard';
import { startN8n } from './support/instance';
import { hermesCredentials } from './support/n8n';
import { buildWorkflow, builtIn } from './support/workflow';

// An n8n of its own, because the editor gives a new node the newest credential that it finds.
let instance, n8n, desk, browser, builder;

async function edit(workflow) {
	await builder?.page.close();
	const { id } = await n8n.createWorkflow({ name: 'Built by hand', connections: {}, ...workflow });
	builder = builderAt(await openEditor(browser, n8n, `/workflow/${id}`));
	return id;
}
const start = builtIn('manualTrigger', 1, {}, { id: 'start', name: 'Start', position: [0, 0] });
const credentialFor = (apiKey) => hermesCredentials(desk.gateway.url, { apiKey }, n8n);

async function addHermes(action) {
	await builder.byId('canvas-handle-plus').last().click();
	await builder.search('Hermes');
	await builder.press(action);
}

/** Loads the editor again, and holds back the code of its list of nodes until the first click. */
async function reloadSlowly() {
	const { page } = builder;
	// Listens from the start, since the click may come before the editor asks for that code.
	await page.addInitScript(() => {
		window.firstClick = new Promise((clicked) => addEventListener('click', clicked, true));
	});
	await page.route('**/NodeCreator-*.js', async (route) => {
		await page.evaluate(() => window.firstClick);
		await route.continue();
	});
	await page.reload();
}

async function executeStep(words) {
	await builder.byId('node-execute-button').first().click();
	await builder.byId('output-panel').getByText(words).first().waitFor();
}

// n8n 1 has another editor.
(process.env.N8N_VERSION.startsWith('1.') ? describe.skip : describe)('by clicking alone', () => {
	beforeAll(async () => {
		[instance, desk, browser] = await Promise.all([
			startN8n(),
			startReviewDesk(),
			launchChromium(),
		]);
		n8n = instance.client;
	}, 300_000);
	afterAll(() => Promise.all([instance.close(), desk.close(), browser.close()]));

	test('a Local Only node passes a refund of 20 and holds one of 180', async () => {
		await edit({ nodes: [start] });
		await addHermes('Validate an action');
		await builder.close();
		const warning = builder.node('Validate an action').locator('[data-test-id="node-issues"]');
		await warning.waitFor();
		await builder.open('Validate an action');
		await builder.byId('collection-parameter-add').last().click();
		await builder.option('Local Only');
		await builder.byId('parameter-input-localOnly').getByRole('switch').locator('..').click();

		await builder.choose('inputSource', 'Pick a Route');
		await builder.pickRoute('tasks.create');
		await builder.typeRoute('billing.refund');
		await builder.byId('assignment-collection-otherFields').getByText('Add Field').click();
		await builder.fill('name', 'amount');
		await builder.byId('assignment-type-select').click();
		await builder.press('Number');
		await builder.fill('value', '20');
		await builder.press('Add Rule');
		await builder.typeRoute('billing.refund');
		await builder.press('Add Condition');
		await builder.fill('field', 'amount');
		await builder.choose('operator', 'Is More Than');
		await builder.fill('value', '50');
		await builder.fill('message', 'Over 50 needs a person.');

		await executeStep(/^valid$/);
		await builder.byId('assignment-value').locator('input').fill('180');
		await builder.page.waitForTimeout(600);
		await executeStep('Over 50 needs a person.');
		await builder.byId('fixed-collection-conditions').scrollIntoViewIfNeeded();
		await builder.screenshots('rules');
		await builder.close();
		expect(await warning.count()).toBe(0);
	});

	test('a task is made from a picked route, and a waiting one leads to the inbox', async () => {
		await credentialFor(desk.gateway.agent.key);
		await edit({ nodes: [start] });
		await addHermes('Execute an action');
		await builder.byId('parameter-input-inputSource').waitFor();
		await builder.screenshots('first-panel');
		await builder.choose('inputSource', 'Pick a Route');
		await builder.pickRoute('tasks.create');
		await builder.fill('title', 'Call the supplier');
		await executeStep('completed');
		await builder.screenshots('picked-route');
		expect(desk.stored('tasks').map(({ fields }) => JSON.parse(fields))).toEqual([
			{ title: 'Call the supplier' },
		]);

		await executeStep('Open the request in the inbox');
		await builder.screenshots('waiting');
		const [repeat] = await desk.pending(1);
		const link = await builder.page
			.getByRole('link', { name: 'Open the request in the inbox' })
			.first()
			.getAttribute('href');
		expect((await fetch(link, { redirect: 'manual' })).headers.get('location')).toBe(
			repeat.review_url,
		);
		await desk.decide(repeat, 'reject');
	});

	test('an agent with six tools is guarded, with one rule, in under 20 clicks and drags', async () => {
		const world = await startGuarded(n8n);
		const others = ['Cancel', 'Ship', 'Note', 'Invite'].map((name) => world.refund({}, { name }));
		const tools = [world.refund(), world.getOrder(), ...others].map((tool, index) => ({
			...tool,
			position: [index * 160 - 100, 520],
		}));
		const [agent, model, ...attached] = await agentNodes(3, world.model, tools, n8n);
		const { nodes, connections } = buildWorkflow(
			[{ ...agent, position: [220, 0] }, { ...model, position: [0, 220] }, ...attached],
			'unused',
		);
		const id = await edit({
			nodes: [start, ...nodes.slice(3)],
			connections: {
				...connections,
				Webhook: undefined,
				Respond: undefined,
				Input: undefined,
				Start: connections.Input,
			},
		});
		const { page } = builder;
		await builder.node('Agent').waitFor();
		await page.evaluate(() =>
			addEventListener('pointerdown', () => (window.presses = (window.presses ?? 0) + 1), true),
		);

		await builder.openTools('Agent');
		await builder.screenshots('guard-picker');
		await builder.press('Hermes Guard');
		await builder.press('Add Rule');
		await builder.byId('rlc-input').last().fill('Refund');
		await builder.press('Add Condition');
		await builder.fill('field', 'amount');
		await builder.choose('operator', 'Is at Most');
		await builder.fill('value', '50');
		await builder.choose('effect', 'Allow');
		await builder.screenshots('guard-panel');
		await builder.close();
		await page.keyboard.press('1');
		await page.waitForTimeout(1000);
		// Cutting and pasting the tools takes all their links to the agent away.
		const [left, right] = await Promise.all(
			['Refund', 'Invite'].map((name) => builder.node(name).boundingBox()),
		);
		await page.mouse.move(left.x - 30, left.y + left.height + 70);
		await page.mouse.down();
		await page.mouse.move(right.x + right.width + 30, right.y - 20, { steps: 5 });
		await page.mouse.up();
		await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
		await page.keyboard.press('Control+x');
		await builder.node('Invite').waitFor({ state: 'detached' });
		await page.keyboard.press('Control+v');
		await builder.node('Invite').waitFor();
		await page.keyboard.press('1');
		await page.waitForTimeout(1000);
		for (const { name } of tools) await builder.attach(name, 'Hermes Guard');
		await builder.screenshots('guard-canvas');
		// Three fields were typed in, each of which takes a click.
		expect((await page.evaluate(() => window.presses)) + 3).toBeLessThan(20);

		const saved = await until(async () => {
			const workflow = await n8n.request('GET', `/workflows/${id}`);
			return workflow.connections.Invite?.ai_tool[0][0]?.node === 'Hermes Guard' && workflow;
		});
		world.script([refundOf('A', 20), refundOf('B')]);
		const execution = { id: await n8n.runManually(saved, 'Start') };
		await world.decide('reject');
		await world.ended(execution);
		await world.close();
		expect(world.effects).toEqual([{ order: 'A', amount: 20 }]);

		await builder.open('Hermes Guard');
		await builder.choose('mode', 'Watch');
		await builder.screenshots('guard-watching-panel');
		await builder.close();
		await builder.node('Hermes Guard').getByText('Only watching').waitFor();
		await builder.screenshots('guard-watching');
	});

	test('a workflow is published as a route, and an agent calls it, waits, and gets the edited amount', async () => {
		const trigger = {
			id: 't',
			name: 'Trigger',
			type: 'n8n-nodes-hermes.hermesTrigger',
			typeVersion: 2,
			position: [0, 0],
			parameters: {},
			webhookId: 'refunds',
			credentials: await credentialFor((await desk.gateway.client('payer', 'worker')).key),
		};
		const body = {
			method: 'POST',
			url: desk.billing.url,
			sendBody: true,
			bodyParameters: {
				parameters: [{ name: 'order', value: '={{ $json.data.order }}: {{ $json.data.amount }}' }],
			},
		};
		await edit({
			nodes: [
				trigger,
				builtIn('httpRequest', 4.2, body, { id: 'p', name: 'Pay', position: [250, 0] }),
			],
			connections: { Trigger: { main: [[{ node: 'Pay', type: 'main', index: 0 }]] } },
		});
		await builder.open('Trigger');
		await builder.byId('parameter-input-eventRoutes').waitFor();
		await builder.screenshots('trigger-events');
		await builder.choose('mode', 'Actions to Perform');
		await builder.fill('routes', 'stripe.refund');
		await builder.fill('description', 'Refund an order');
		for (const [name, type] of [
			['order', 'Text'],
			['amount', 'Number'],
		]) {
			await builder.press('Add Field');
			await builder.fill('name', name);
			await builder.choose('type', type);
		}
		await builder.screenshots('trigger-actions');
		await builder.close();
		await builder.publish();
		await until(() => desk.stored('subscriptions').length === 1);

		await credentialFor(desk.gateway.agent.key);
		const model = await startModel([
			{ tool: 'Execute_an_action_in_Hermes', args: { amount: 180 } },
			'Done.',
		]);
		await edit(buildWorkflow(await agentNodes(3, model, [], n8n), 'support'));
		await reloadSlowly();
		await builder.addTool('Agent', 'Hermes Tool');
		await builder.pickRoute('stripe.refund');
		await builder.choose('fixedFields', 'order');
		await builder.press('Input Source');
		await builder.fill('order', 'A-1');
		await builder.screenshots('tool');
		await builder.close();
		await builder.publish();

		const { executionId } = await until(() =>
			n8n.callWebhook('support', { items: [{}] }).catch(() => undefined),
		);
		await desk.decide((await desk.pending(1))[0], 'approve', {
			data: { order: 'A-1', amount: 120 },
		});
		await ended(n8n, executionId);
		await model.close();
		expect(model.requests[0].body.tools[0].function.parameters).toMatchObject({
			required: ['amount'],
			properties: { amount: { type: 'number' } },
		});
		expect(JSON.parse(model.toolReplies()[0])).toMatchObject([
			{ status: 'completed', result: { approval: { edited: true, data: { amount: 120 } } } },
		]);
		expect(desk.orders()).toEqual(['A-1: 120']);
	});
});
