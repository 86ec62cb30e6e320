import { launchChromium } from '../support/chromium';
import { startServer } from '../support/server';
import { openEditor } from './support/browser';
import { hermesCredentials, n8n } from './support/n8n';
import { resultPath } from './support/results';
import { buildWorkflow, hermes } from './support/workflow';

let api, browser, page, credentials;
beforeAll(async () => {
	[api, browser] = await Promise.all([
		startServer(() => ({ body: { services: [] } })),
		launchChromium(),
	]);
	credentials = await hermesCredentials(api.url);
});
afterEach(() => page?.close());
afterAll(() => Promise.all([api.close(), browser.close()]));

const byTestId = (id) => page.locator(`[data-test-id="${id}"]`);
const screenshot = (name) =>
	page.screenshot({ path: resultPath(`${name}.png`), animations: 'disabled' });

/** The labels of the form's fields, once the named one has been drawn. */
async function labelsIn(form, awaitedLabel) {
	const labels = form.locator('label.n8n-input-label');
	await labels.filter({ hasText: awaitedLabel }).first().waitFor();
	const texts = await labels.allInnerTexts();
	return texts.map((text) => text.split('\n')[0].replace('*', '').trim());
}

async function choose(form, parameter, option) {
	await form.locator(`[data-test-id="parameter-input-${parameter}"] input`).click();
	await page.getByRole('option').getByText(option, { exact: true }).click();
}

test('the node panel shows only the fields that apply', async () => {
	const workflow = await n8n.createWorkflow(buildWorkflow([hermes(credentials)], 'panel'));
	page = await openEditor(browser, n8n, `/workflow/${workflow.id}`);
	await page.locator('[data-test-id="canvas-node"][data-node-name="Hermes"]').dblclick();
	const panel = byTestId('node-parameters');

	let labels = await labelsIn(panel, 'Advanced Options');
	await screenshot('node-execute-action');
	expect(labels).toEqual(
		expect.arrayContaining(['Operation', 'Input Source', 'On Approval Required', 'Fallbacks']),
	);
	expect(labels.join()).not.toMatch(/Manual JSON|Input Field Name|Endpoint/);

	await choose(panel, 'inputSource', 'Specific Field');
	expect(await labelsIn(panel, 'Input Field Name')).not.toContain('Manual JSON');

	await choose(panel, 'inputSource', 'Manual JSON');
	labels = await labelsIn(panel, 'Manual JSON');
	await screenshot('node-manual-json');
	expect(labels).not.toContain('Input Field Name');

	await choose(panel, 'operation', 'Raw Hermes Request');
	labels = await labelsIn(panel, 'Endpoint');
	await screenshot('node-raw-request');
	expect(labels.join()).not.toMatch(/Input Source|Manual JSON|Fallbacks/);
});

test('the credential dialog hides the key, and shows the fields of the chosen auth type', async () => {
	page = await openEditor(browser, n8n, `/home/credentials/${credentials.hermesApi.id}`);
	const dialog = byTestId('editCredential-modal');

	const labels = await labelsIn(dialog, 'Approval Mode');
	await dialog.getByText('Connection tested successfully').waitFor();
	await screenshot('credential');
	expect(labels).toEqual(
		expect.arrayContaining(['Base URL', 'Allow HTTP', 'Authentication', 'API Key', 'Environment']),
	);
	expect(labels).not.toContain('Header Name');
	const keyInput = dialog.locator('[data-test-id="parameter-input-apiKey"] input');
	expect(await keyInput.getAttribute('type')).toBe('password');
	expect(api.requests).toMatchObject([{ method: 'GET', path: '/v1/capabilities' }]);

	await choose(dialog, 'authType', 'API Key Header');
	expect(await labelsIn(dialog, 'Header Name')).toContain('API Key');
});
