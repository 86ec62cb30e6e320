import { launchChromium } from '../support/chromium';
import { readPage } from '../support/pages';
import { startReviewDesk } from './support/approvals';
import { builderAt, openEditor } from './support/browser';
import { hermesCredentials, n8n } from './support/n8n';
import { resultPath } from './support/results';
import { builtIn, chain } from './support/workflow';

const guide = readPage('docs/first-action.md');
const block = (language) => guide.blocks.find((one) => one.language === language).text.trim();
let desk, browser, builder;
const reply = block('text');

/** Every label and value comes through here, so the test can use nothing that the page does not say. */
function said(words) {
	expect(guide.text).toContain(words);
	return words;
}
const titles = () => desk.stored('tasks').map(({ fields }) => JSON.parse(fields).title);
const shows = (words, exact = true) =>
	builder.byId('output-panel').getByText(words, { exact }).first().waitFor();

/** By its type, since n8n renames a node after its operation. */
async function open(type) {
	await builder.close();
	await builder.page.locator(`[data-test-id="canvas-node"][data-node-type$=".${type}"]`).dblclick();
}

async function addNode(name) {
	await builder.byId('canvas-handle-plus').last().click();
	await builder.search(name);
}

async function addHermes() {
	await builder.close();
	await addNode(said('Hermes'));
	await builder.press('Execute an action');
}

async function execute(status) {
	await builder.byId('node-execute-button').first().click();
	await shows(status);
}

async function row(operation, status, fields = {}) {
	said(`| ${operation} | \`${status}\` |`);
	await builder.choose('operation', operation);
	for (const [name, text] of Object.entries(fields)) await builder.fill(name, said(text));
	await execute(status);
}

beforeAll(async () => {
	[desk, browser] = await Promise.all([startReviewDesk(), launchChromium()]);
	// The editor gives a new node the newest credential.
	await hermesCredentials(desk.gateway.url, { apiKey: desk.gateway.agent.key });
	const { id } = await n8n.createWorkflow(chain('A reply', [builtIn('manualTrigger', 1, {})]));
	builder = builderAt(await openEditor(browser, n8n, `/workflow/${id}`));
});
afterEach(() => builder.page.screenshot({ path: resultPath('first-action-last-step.png') }));
afterAll(() => Promise.all([desk.close(), browser.close()]));

test('1. stand in for the agent', async () => {
	await addNode(said('Edit Fields (Set)'));
	await builder.press(said('Add Field'));
	await builder.fill('name', said('output'));
	await builder.fill('value', reply);
	await builder.byId('node-execute-button').first().click();
	await shows('Call Ana', false);
});

test('2. check it, try it and run it', async () => {
	await addHermes();
	await row('Get Capabilities', 'completed');
	await row('Validate Action', 'valid');
	await row('Dry Run Action', 'dry_run');
	expect(titles()).toEqual([]);
	await row('Execute Action', 'completed');
	expect(titles()).toEqual(['Call Ana']);
});

test('3. add a check of your own', async () => {
	await builder.choose('operation', said('Validate Action'));
	const onN8n1 = builder.page.locator('.param-options .el-select');
	await builder.byId('collection-parameter-add').or(onN8n1).last().click();
	await builder.option(said('Schemas'));
	await builder.byId('parameter-input-schemas').locator('.cm-content').fill(block('json'));
	await builder.page.waitForTimeout(1000);
	await execute(said('invalid'));
	await shows(said('data.due is required'), false);

	await open('set');
	await builder.fill('value', reply.replace('"title"', `${said('"due": "2030-01-31",')} "title"`));
	await open('hermes');
	await execute(said('valid'));
	expect(titles()).toHaveLength(1);
});

test('4. ask first, and run it later', async () => {
	await row('Create Approval Request', 'approval_pending');
	await builder.byId('ndv-pin-data').click();
	await desk.decide((await desk.pending(1))[0], 'approve');
	await addHermes();
	expect(titles()).toHaveLength(1);
	await row('Execute Approved Action', 'completed');
	expect(titles()).toHaveLength(2);
	await row('Raw Hermes Request', 'completed', { endpoint: '/v1/executions' });
	await shows('next_cursor', false);
});
