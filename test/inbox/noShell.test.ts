import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { task, useGateway } from '../gateway/support/fixture';
import { describeInChromium, launchChromium } from '../support/chromium';
import { rowsOf } from '../support/gateway';
import { startMailbox } from '../support/mailbox';
import { until } from '../support/until';
import { browserFor, inspect, invite, signIn } from './support';

describeInChromium('with no shell', () => {
	let browser, page, mailbox;
	const world = useGateway(async () => {
		mailbox = await startMailbox();
		return { email: mailbox.settings, callbacks: { allowed_hosts: [] } };
	});
	beforeAll(async () => {
		browser = await launchChromium();
		const link = world.gateway.url + (await invite(world.gateway, 'Boss', '--admin'));
		page = await browserFor(browser, world.gateway, '', { link });
	});
	afterAll(() => Promise.all([browser?.close(), mailbox?.close()]));
	const follow = (name) => page.getByRole('link', { name, exact: true }).click();
	async function download() {
		const [file] = await Promise.all([page.waitForEvent('download'), follow('Download')]);
		return readFileSync(await file.path(), 'utf8');
	}

	test('a rule says where its notice goes, which survives an edit', async () => {
		const boss = await signIn(world.gateway, 'Boss');
		await boss.post('/inbox/people', { name: 'Ana', groups: 'finance', email: 'ana@example.com' });
		await page.open('/rules/new');
		for (const [label, value] of Object.entries({
			Name: 'Tasks',
			Route: 'tasks.create',
			'Who may decide (empty for anyone)': 'finance',
			'Slack channels (not set up)': '#approvals',
			'Remind after': '2h',
			'Escalate after': '8h',
			'Escalate to': 'boss',
		}))
			await page.field(label).fill(value);
		await page.field('Email').check();
		await page.push('See what would change');
		expect(await page.shown('[role=alert]')).toContain('slack, which is not set up');
		await page.field('Slack channels (not set up)').fill('');
		expect(await inspect(page, 'rule-notice')).toEqual([]);
		await page.push('See what would change');
		await page.push('Save it');
		await follow('Edit');
		await page.field('Name').fill('All tasks');
		await page.push('See what would change');
		await page.push('Save it');
		expect(parse(await download()).policy.rules).toEqual([
			{
				name: 'All tasks',
				route: 'tasks.create',
				effect: 'approve',
				approvers: ['finance'],
				notify: { email: true },
				remind_after: '2h',
				escalate: { after: '8h', to: ['boss'] },
			},
		]);
		await world.ask(task({ title: 'Call the bank' }));
		await until(() => mailbox.mails.length > 0);
		expect(JSON.stringify(mailbox.mails)).toContain('ana@example.com');
	}, 60_000);

	test('a downloaded file is edited and uploaded', async () => {
		await page.open('/rules');
		const text = (await download())
			.replace('2h', '3h')
			.replace('limits: []', 'limits: [{ name: Few, route: tasks.create, per: 1d, count: 0 }]');
		await follow('Upload');
		await page.push('See what would change');
		expect(await page.shown('[role=alert]')).toContain('none was chosen');
		expect(await inspect(page, 'upload')).toEqual([]);
		await page
			.field('File')
			.setInputFiles({ name: 'rules.yaml', mimeType: 'text/plain', buffer: Buffer.from(text) });
		await page.push('See what would change');
		expect(await inspect(page, 'upload-preview')).toEqual([]);
		await page.push('Save it');
		expect(await page.shown()).toContain('Remind after 3 hours');
		expect((await world.agent.execute(task())).body.error.code).toBe('LIMIT_EXCEEDED');
	}, 60_000);

	test('a refused host is allowed with one press', async () => {
		const subscribe = () => world.agent.post('/v1/subscriptions', { url: `${world.api.url}/hook` });
		expect((await subscribe()).status).toBe(422);
		await page.open('/people#hosts');
		expect(await inspect(page, 'refused-host')).toEqual([]);
		await page.push('Allow');
		expect(await page.shown()).toContain(`${new URL(world.api.url).host} Allowed`);
		expect((await subscribe()).status).toBe(200);
	}, 60_000);

	test('removing a person asks first, and names what would have nobody to decide', async () => {
		const hasAna = () => rowsOf(world.gateway, 'people').some(({ id }) => id === 'ana');
		await page.open('/people');
		await page
			.locator('li', { hasText: 'finance' })
			.first()
			.getByText('Change', { exact: true })
			.click();
		await page.push('Remove');
		expect(await page.shown()).toMatch(
			/“All tasks” would have nobody[^]*1 waiting request[^]*Call the bank/,
		);
		expect(await inspect(page, 'remove-person')).toEqual([]);
		expect(hasAna()).toBe(true);
		await page.push('Remove');
		expect(hasAna()).toBe(false);
	}, 60_000);

	test('the only admin is warned before signing out, and can come back', async () => {
		await page.push('Sign out');
		expect(await page.shown()).toContain('locked out');
		expect(await inspect(page, 'only-admin')).toEqual([]);
		await page.push('Make me a link');
		const [link] = /\/inbox\/invitations\/[\w-]+/.exec(await page.content());
		await page.push('Sign out');
		await page.push('Sign out anyway');
		expect(await page.shown()).toContain('Sign in to continue');
		await page.goto(world.gateway.url + link);
		await page.push('Sign in on this device');
		await signIn(world.gateway, 'Deputy', '--admin');
		await page.push('Sign out');
		expect(await page.shown()).toContain('Sign in to continue');
	}, 60_000);
});
