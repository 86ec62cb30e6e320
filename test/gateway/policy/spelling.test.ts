import { signIn } from '../../inbox/support';
import { actionOn, useAllServices } from '../support/spelling';

const world = useAllServices();
const API = 'custom_api.request';
const call = (path, more) => ({ api: 'shop', method: 'POST', path, ...more });
const mail = (to, more) => ({ to, subject: 'Hello', ...more });
const event = (attendees) => ({
	title: 'Call',
	start: '2027-03-02T09:00:00Z',
	end: '2027-03-02T10:00:00Z',
	attendees,
});
const change = (properties) => ({ contact_id: 7, properties });

// Each row: a rule, what it must match, and what it must not.
test.each([
	[
		'allow',
		API,
		'data.path.startsWith("/notes/")',
		[call('/notes/1'), call('notes//1')],
		[call('/notes/../orders/7/refunds'), call('/notes/%2e%2e/orders')],
	],
	[
		'block',
		API,
		'data.path.startsWith("/admin")',
		['admin/users', ' /x/../admin', '/%61dmin', '/ADMIN/users', '//admin'].map((path) =>
			call(path),
		),
		[call('/notes?to=/admin')],
	],
	[
		'block',
		API,
		'data.path == "/admin"',
		[call('/admin/'), call('/admin;x'), call('/admin?x=1'), call('/admin#x')],
		[call('/administer')],
	],
	['allow', API, '!data.path.startsWith("/admin")', [call('/Notes/1')], [call('/Admin/1')]],
	[
		'allow',
		API,
		'data.path.endsWith("/notes")',
		[call('/7/notes')],
		[call('/refunds?/notes'), call('/refunds#/notes')],
	],
	[
		'allow',
		API,
		'data.path.matches("^/Orders/[A-Z]+$")',
		[call('/Orders/ABC')],
		[call('/orders/abc')],
	],
	[
		'block',
		API,
		'data.method == "DELETE"',
		[call('/1', { method: 'delete' })],
		[call('/1', { method: 'post' })],
	],
	['approve', API, 'data.method != "GET"', [call('/1')], [call('/1', { method: 'get' })]],
	[
		'block',
		API,
		'has(data.query) && data.query.force == true',
		[
			call('/1?force=true'),
			call('/1', { query: { force: 'true' } }),
			call('/1?force=false', { query: { force: true } }),
		],
		[call('/1?force=false'), call('/1')],
	],
	[
		'allow',
		API,
		'data.query.id == "7" && data.query.limit <= 10',
		[call('/1', { query: { id: '7', limit: 10 } })],
		[call('/1?limit=99', { query: { id: '7', limit: 10 } })],
	],
	[
		'allow',
		API,
		'!(7 in data.query.id)',
		[call('/1?id=8&id=9')],
		[call('/1?id=7&id=8'), call('/1', { query: { id: [7, 8] } }), call('/1?id=7')],
	],
	[
		'allow',
		API,
		'!("7" in data.query.id)',
		[call('/1?id=8&id=9')],
		[call('/1', { query: { id: [7, 8] } })],
	],
	[
		'allow',
		'shop.find',
		'has(data.customer)',
		[{ customer: 7 }],
		[{ customer: null }, { customer: [] }],
	],
	[
		'allow',
		'gmail.send',
		'data.to.endsWith("@ours.example")',
		[
			'a@ours.example',
			'Ana <A@Ours.example>',
			'a@ours.example; b@ours.example',
			['a@ours.example'],
		].map((to) => mail(to)),
		[mail('b@theirs.example, a@ours.example')],
	],
	[
		'block',
		'gmail.send',
		'data.to.endsWith("@rival.example")',
		[
			'Bob <b@rival.example>',
			'b@RIVAL.example',
			'b@rival.example, a@ours.example',
			'b@ｒival.example',
			'b@rival.example ',
		].map((to) => mail(to)),
		[mail(['a@ours.example'])],
	],
	[
		'block',
		'gmail.send',
		'!data.to.endsWith("@ours.example")',
		[mail('b@theirs.example, a@ours.example')],
		[mail('Ana <a@ours.example>')],
	],
	[
		'allow',
		'gmail.send',
		'data.to.all(a, a.endsWith("@ours.example"))',
		[mail(['a@ours.example']), mail('a@ours.example')],
		[mail(['b@theirs.example, a@ours.example'])],
	],
	[
		'allow',
		'gmail.send',
		'size(data.to) <= 1',
		[mail(['a@ours.example']), mail('a@ours.example')],
		[mail(['a@ours.example, b@ours.example'])],
	],
	[
		'block',
		'gmail.send',
		'type(data.to) == string && data.to.endsWith("@rival.example")',
		[mail(['b@rival.example'])],
		[mail('a@ours.example')],
	],
	[
		'block',
		'whatsapp.send',
		'data.to == "+15550100123"',
		['+1 555 010 0123', '0015550100123', 'tel:+1(555)010-0123'].map((to) => ({ to, text: 'Hi' })),
		[{ to: '+15550100124', text: 'Hi' }],
	],
	[
		'block',
		'whatsapp.send',
		'has(data.template) && data.template == "promo"',
		[' promo', { name: 'promo' }].map((template) => ({ to: '+15550100123', template })),
		[{ to: '+15550100123', template: 'receipt' }],
	],
	[
		'allow',
		'crm.update',
		'!has(data.properties.email)',
		[change({ phone: '1' })],
		[change({ Email: 'a@ours.example' }), change({ ' email ': 'a@ours.example' })],
	],
	[
		'allow',
		'crm.update',
		'data.properties.score <= 5',
		[change({ score: 5 }), change({ Score: '5' })],
		[change({ score: '6' })],
	],
	[
		'block',
		'crm.create',
		'has(data.email) && data.email.endsWith("@rival.example")',
		[{ properties: { EMAIL: 'B <b@Rival.example>' } }],
		[{ properties: { firstname: 'B' } }],
	],
	[
		'block',
		'webhooks.deliver',
		'data.url.startsWith("http://127.0.0.1/admin")',
		['HTTP://127.0.0.1:80/x/../admin', 'http://127.1/admin', 'http://127.0.0.1/%61dmin'].map(
			(url) => ({ url }),
		),
		[{ url: 'http://127.0.0.1/notes' }],
	],
	[
		'block',
		'reports.create',
		'data.format == "html"',
		[{ title: 'A', format: ' HTML' }],
		[{ title: 'A' }],
	],
	['block', 'tasks.complete', 'data.id == "task_1"', [{ id: ' task_1 ' }], [{ id: 'task_2' }]],
	[
		'block',
		'reminders.create',
		'data.due == "2027-03-02T09:00:00+01:00"',
		[{ text: 'A', due: '2027-03-02 09:00' }],
		[{ text: 'A', due: '2027-03-02 10:00' }],
	],
	// Every address and number that an action reaches.
	[
		'allow',
		'gmail.send',
		'recipients.all(r, r.endsWith("@ours.example"))',
		[mail('a@ours.example', { cc: 'B <B@ours.example>' })],
		[
			mail('a@ours.example', { cc: 'b@theirs.example' }),
			mail('a@ours.example', { bcc: ['b@theirs.example'] }),
		],
	],
	[
		'block',
		'google_calendar.create_event',
		'"b@rival.example" in recipients',
		[event('B <b@RIVAL.example>'), event([{ email: 'b@rival.example' }])],
		[event([]), event('a@ours.example')],
	],
	[
		'block',
		'whatsapp.send',
		'recipients.exists(r, r.startsWith("+1900"))',
		[{ to: '00 1 900 555 0100', text: 'Hi' }],
		[{ to: '+15550100123', text: 'Hi' }],
	],
	[
		'allow',
		API,
		'recipients.all(r, r.endsWith("@ours.example"))',
		[],
		[call('/mail', { body: { to: 'b@theirs.example' } })],
	],
	// A rule that is itself written in another spelling.
	[
		'block',
		'gmail.send',
		'recipients.exists(r, r.endsWith("@Rival.example"))',
		[mail('b@rival.example')],
		[mail('a@ours.example')],
	],
	[
		'allow',
		'gmail.send',
		'data.to == "Boss@Ours.example"',
		[mail('Boss@Ours.example'), mail('boss@ours.example')],
		[mail('a@ours.example')],
	],
	[
		'block',
		'gmail.send',
		'data.subject.contains("Boss@Ours.example")',
		[mail('a@ours.example', { subject: 'To Boss@Ours.example' })],
		[mail('a@ours.example')],
	],
	[
		'block',
		'whatsapp.send',
		'data.to == "+1 555 010 0123"',
		[{ to: '+15550100123', text: 'Hi' }],
		[{ to: '+15550100124', text: 'Hi' }],
	],
	['block', API, 'data.method == "delete"', [call('/1', { method: 'delete' })], [call('/1')]],
	[
		'allow',
		'crm.update',
		'!has(data.properties.Email)',
		[change({ phone: '1' })],
		[change({ Email: 'a@ours.example' })],
	],
	// Patterns are RE2's.
	[
		'block',
		'tasks.create',
		'data.title.matches("[[:digit:]]{16}")',
		[{ title: 'Card 4111111111111111' }],
		[{ title: 'Card 4111' }],
	],
	[
		'allow',
		'tasks.create',
		'(data.title).matches("(?i)^call") && data.title in ["CALL", "x"]',
		[{ title: 'CALL' }],
		[{ title: 'x' }],
	],
	[
		'block',
		'tasks.create',
		'data.title.matches("^(a+)+$")',
		[{ title: 'aaa' }],
		[{ title: `${'a'.repeat(200)}!` }],
	],
])('%s on %s when %s', async (effect, route, when, matched, unmatched) => {
	await world.useRules([effect, route, when]);
	const verdicts = (list) => Promise.all(list.map((data) => world.verdict(route, data)));
	expect(await verdicts(matched)).toEqual(matched.map(() => effect));
	expect(await verdicts(unmatched)).toEqual(unmatched.map(() => 'ask'));
});

test('a pattern that RE2 cannot take is refused with its line', async () => {
	const rules = [
		{ name: 'ahead', route: '*', effect: 'block', when: 'data.title.matches("a(?=b)")' },
	];
	expect(await world.usePolicy({ rules })).toMatch(
		/line 1: policy.rules.0.when: is not usable CEL.*\(\?=.*refused/,
	);
});

test('what a rule holds back is not sent, and what it allows is', async () => {
	await world.useRules(['allow', API, 'data.path.startsWith("/notes/")']);
	for (const path of ['/notes/../orders/7/refunds', 'notes/./1'])
		await world.gateway.agent.execute(actionOn(API, call(path)));
	expect(world.api.requests.map(({ url }) => url)).toEqual(['/notes/1']);
});

test('an address that cannot be read is named, and passes no rule', async () => {
	await world.useRules(['block', 'gmail.send', '"b@rival.example" in recipients']);
	const { body } = await world.gateway.agent.execute(
		actionOn('gmail.send', mail('b@rival.example (Bob)')),
	);
	expect(body.error).toMatchObject({
		code: 'VALIDATION_ERROR',
		message: expect.stringContaining('not an address'),
	});
});

test('a limit counts every spelling', async () => {
	const limits = [
		{ name: 'deletes', route: API, when: 'data.method == "DELETE"', per: '1h', count: 1 },
	];
	await world.usePolicy({ rules: [{ name: 'all', route: API, effect: 'allow' }], limits });
	const codes = [];
	for (const method of ['delete', 'Delete', 'POST'])
		codes.push(
			(await world.gateway.agent.execute(actionOn(API, call('/1', { method })))).body.error?.code,
		);
	expect(codes).toEqual([undefined, 'LIMIT_EXCEEDED', undefined]);
});

test('sensitivity goes by who is really invited', async () => {
	await world.usePolicy({ default: 'allow' });
	const verdicts = [' , ', 'a@ours.example'].map((guests) =>
		world.verdict('google_calendar.create_event', event(guests)),
	);
	expect(await Promise.all(verdicts)).toEqual(['allow', 'ask']);
});

test('the approver is shown what will be sent, where that is not what was written', async () => {
	await world.usePolicy({});
	const { agent } = world.gateway;
	const approver = await signIn(world.gateway, 'Lead');
	async function shown(route, data) {
		const { approval_id } = (await agent.post('/v1/approvals', actionOn(route, data))).body.result;
		const page = await approver.get(`/inbox/approvals/${approval_id}`);
		return [(await agent.get(`/v1/approvals/${approval_id}`)).body.sent_as, page.html];
	}
	expect(await shown(API, call('/notes/../orders/7/refunds'))).toEqual([
		{ path: '/orders/7/refunds' },
		expect.stringMatching(/Will be sent as[^]*>\/orders\/7\/refunds<[^]*As it was written/),
	]);
	expect(await shown('gmail.send', mail('a@ours.example'))).toEqual([
		{},
		expect.not.stringContaining('Will be sent as'),
	]);
});
