import { resultPath } from './results';

/** A page of the editor, signed in as the client is. */
export async function openEditor(browser, client, path) {
	const page = await browser.newPage({ viewport: { width: 1440, height: 1100 } });
	const [name, value] = client.cookie.split('=');
	await page.context().addCookies([{ name, value, url: client.url }]);
	await page.goto(client.url + path);
	return page;
}

/** What a builder does with the mouse and the keyboard. Of several fields with one name, the last is meant. */
export function builderAt(page) {
	page.setDefaultTimeout(15_000);
	const byId = (id) => page.locator(`[data-test-id="${id}"]`);
	const node = (name) => page.locator(`[data-test-id="canvas-node"][data-node-name="${name}"]`);
	const option = (text) =>
		page.getByRole('option').getByText(text, { exact: true }).filter({ visible: true }).click();
	const press = (text) =>
		page.getByText(text, { exact: true }).filter({ visible: true }).last().click();
	async function listOfNodes() {
		await byId('node-creator-search-bar').first().waitFor();
		// The panel slides in, and empties its search as it does.
		await page.waitForTimeout(1000);
	}
	async function search(text) {
		await listOfNodes();
		await byId('node-creator-search-bar').fill(text);
		await byId('item-iterator-item')
			.filter({ has: page.getByText(text, { exact: true }) })
			.first()
			.click();
	}
	async function openTools(agent) {
		const handle = `[data-node-name="${agent}"][data-connection-type="ai_tool"]`;
		const plus = page.locator(`${handle} [data-test-id="canvas-handle-plus"]`);
		await plus.click();
		await listOfNodes();
		// A panel that was slow to load opens on another list, which may cover the plus.
		if (await page.getByText('Other AI Nodes').isVisible()) {
			await page.keyboard.press('Escape');
			await byId('node-creator').waitFor({ state: 'detached' });
			await plus.click();
		}
	}
	return {
		page,
		byId,
		node,
		press,
		search,
		option,
		open: (name) => node(name).dblclick(),
		close: () => byId('ndv-close-button').or(byId('back-to-canvas')).click(),
		async choose(parameter, text) {
			const select = byId(`parameter-input-${parameter}`).last().locator('.el-select');
			// A list that is loaded from the API takes no click until it has arrived.
			await select.locator('input:enabled').last().waitFor();
			await page.waitForTimeout(1000);
			await select.click();
			await option(text);
		},
		async fill(parameter, text) {
			const input = byId(`parameter-input-${parameter}`).locator('input, textarea').last();
			await input.fill(text);
			await input.blur();
			// The editor takes a typed value over after a pause.
			await page.waitForTimeout(400);
		},
		async pickRoute(route) {
			await byId('rlc-input').last().click();
			await byId('rlc-search').filter({ visible: true }).fill(route);
			await byId('rlc-item')
				.filter({ hasText: `${route} (` })
				.filter({ visible: true })
				.click();
		},
		async typeRoute(route) {
			await byId('rlc-mode-selector').last().click();
			await option('By Name');
			await byId('rlc-input').last().fill(route);
			await page.waitForTimeout(400);
		},
		openTools,
		attach(tool, guard) {
			const handle = (name, side) =>
				page
					.locator(
						`[data-test-id="canvas-node-${side}-handle"][data-node-name="${name}"][data-connection-type="ai_tool"]`,
					)
					.first();
			return handle(tool, 'output').dragTo(handle(guard, 'input'), { force: true, steps: 5 });
		},
		async addTool(agent, name) {
			await openTools(agent);
			await search(name);
			const add = page.getByText('Add to workflow');
			await add.or(byId('node-parameters')).first().waitFor();
			if (await add.isVisible()) await add.click();
		},
		async publish() {
			await byId('workflow-open-publish-modal-button').click();
			await byId('workflow-publish-button').click();
			await page
				.getByText(/Workflow published|Published/)
				.first()
				.waitFor();
		},
		async screenshots(name) {
			for (const colorScheme of ['dark', 'light']) {
				await page.emulateMedia({ colorScheme });
				await page.screenshot({
					path: resultPath(`${name}-${colorScheme}.png`),
					animations: 'disabled',
				});
			}
		},
	};
}
