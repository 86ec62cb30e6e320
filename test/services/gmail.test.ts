import { email, useGmail } from './support/gmail';
import { dropAfter, refusal, testGoogleRules, testRepeats } from './support/google';

const world = useGmail();
const draft = (data) => email(data, 'create_draft');

describe('create_draft', () => {
	testGoogleRules(world, draft, 'create', () => [...world.drafts.keys()]);

	test('a lost reply stays unknown, with one draft', async () => {
		world.faults.create = [dropAfter];
		const action = draft();
		expect((await world.run(action)).status).toBe('unknown');
		expect((await world.run(action)).status).toBe('unknown');
		expect(world.drafts.size).toBe(1);
	});

	test('calls at the same time share one refresh', async () => {
		world.tokens.clear();
		await Promise.all([1, 2, 3, 4, 5].map(() => world.run(draft({ to: undefined }))));
		expect([world.count('token'), world.drafts.size, world.sent]).toEqual([1, 5, []]);
	});
});

describe('send', () => {
	testGoogleRules(world, email, 'send', () => world.sent);
	testRepeats(world, email, 'send', () => world.sent);
});

test('every recipient reaches Gmail, and the result says accepted', async () => {
	const to = ' ana@example.com; "Roe, Bo" <bo@example.com>, ';
	const cc = ['Zoë <zoe@müller.example>', "o'neil+x@example.com"];
	const { result } = await world.run(email({ to, cc, bcc: 'hidden@example.com' }));
	expect(result).toMatchObject({ status: 'accepted', message_id: 'm1', thread_id: 't1' });
	expect(world.sent).toMatchObject([
		{
			to: 'ana@example.com, "Roe, Bo" <bo@example.com>',
			cc: "Zoë <zoe@xn--mller-kva.example>, o'neil+x@example.com",
			bcc: 'hidden@example.com',
		},
	]);
});

test.each([
	['non-ASCII', 'Grüße 你好 🎉 '.repeat(9).trim()],
	['like an encoded word', '=?UTF-8?B?UGF5IG5vdw==?='],
	['one long word', 'x'.repeat(900)],
])('text that is %s arrives intact', async (_, subject) => {
	await world.run(email({ subject, body: `${subject}\n\n.\nÉ` }));
	expect(world.sent).toMatchObject([{ subject, body: `${subject}\r\n\r\n.\r\nÉ` }]);
});

test.each([
	[{ subject: 'Hi\r\nBcc: eve@example.com' }, 'data.subject must be one line'],
	[{ to: 'ana@example.com\nBcc: eve@example.com' }, 'data.to must be one line'],
	[{ cc: ['ana@example.com eve@example.com'] }, 'not an address'],
	[{ to: 'team: eve@example.com;' }, 'not an address'],
	[{ to: '"ana@example.com"@eve.example' }, 'not an address'],
	[{ to: 'ana@example.com <eve@example.com>' }, 'could pass for another address'],
	[{ to: ' , ' }, 'at least one address'],
	[{ bcc: Array(500).fill('a@example.com') }, 'at most 500'],
	[{ body: 'x'.repeat(500_001) }, 'larger than 500 kB'],
	[{ body: { path: 'hermes.yaml' } }, 'body'],
])('bad input %# is refused before any call', async (data, message) => {
	const { error } = await world.run(email(data));
	expect([error.code, world.calls]).toEqual(['VALIDATION_ERROR', []]);
	expect(error.message).toContain(message);
});

test("the composer's other options are reported and have no effect", async () => {
	const path = world.gateway.configFile;
	const more = { attachments: [{ path }], html: { href: world.server.url }, raw: { path } };
	const { result } = await world.run(email(more));
	expect(result.unused_fields.sort()).toEqual(['attachments', 'html', 'raw']);
	expect(world.sent[0].body.trim()).toBe('Hello');
});

test('a dry run shows the message and calls nothing', async () => {
	const { body } = await world.gateway.agent.execute({
		...email({ subject: 'Hi' }),
		dry_run: true,
	});
	const url = `${world.server.url}/gmail/v1/users/me/drafts`;
	const to = [{ name: '', address: 'ana@example.com' }];
	expect(body.result.would_send).toEqual({
		method: 'POST',
		url,
		message: { to, cc: [], bcc: [], subject: 'Hi', body: 'Hello' },
		followed_by: { method: 'POST', url: `${url}/send` },
	});
	expect(world.calls).toEqual([]);
});

test('a refused send leaves no draft', async () => {
	world.faults.send = [refusal(400, 'invalidArgument')];
	expect((await world.run(email())).status).toBe('failed');
	expect(world.drafts.size).toBe(0);
});

test('a lost reply to the draft means that nothing was sent', async () => {
	world.faults.create = [dropAfter];
	expect([(await world.run(email())).status, world.count('send')]).toEqual(['failed', 0]);
});

test('a lost reply to the send settles at once', async () => {
	world.faults.send = [dropAfter];
	expect((await world.run(email())).result).toMatchObject({ status: 'accepted', inferred: true });
	expect([world.count('send'), world.sent.length]).toEqual([1, 1]);
});

test('a send that Gmail did not carry out is finished later', async () => {
	world.faults.send = [refusal(503, 'backendError')];
	const action = email();
	await world.run(action);
	expect((await world.settled(action)).result.message_id).toBe('m1');
	expect([world.count('create'), world.sent.length]).toEqual([1, 1]);
});

test.each([
	['create', true, 'failed', 0],
	['send', false, 'completed', 1],
	['send', true, 'completed', 1],
	['delete', true, 'failed', 0],
])('a kill during %s (carried out: %s) settles as %s', async (call, acts, status, sent) => {
	if (call === 'delete') world.faults.send = [refusal(400, 'invalidArgument')];
	const action = email();
	await world.killDuring(action, call, acts);
	expect([(await world.settled(action)).status, world.sent.length]).toEqual([status, sent]);
});

test('a draft that was edited in between is not sent', async () => {
	const action = email();
	const edit = () => world.drafts.forEach((it) => (it.messageId = 'edited'));
	await world.killDuring(action, 'send', false, edit);
	expect((await world.settled(action)).error.message).toContain('edited in Gmail');
	expect([world.sent, world.drafts.size]).toEqual([[], 1]);
});

describe('a draft that Gmail still shows', () => {
	const losingSend = (labelIds) => () => {
		world.drafts.forEach((it) => (it.labelIds = labelIds));
		return 'drop';
	};

	test('is sent if it has the label SENT, and is neither deleted nor sent again', async () => {
		Object.assign(world, { keepsDrafts: true, faults: { send: [dropAfter] } });
		const action = email();
		expect((await world.run(action)).result).toMatchObject({
			status: 'accepted',
			message_id: 'm1',
		});
		expect((await world.run(action)).status).toBe('completed');
		expect([world.count('send'), world.count('delete'), world.sent.length]).toEqual([1, 0, 1]);
	});

	test('is not deleted when the first send lands just before the second', async () => {
		let firstSend;
		const late = (act) => ((firstSend = act), 'drop');
		const second = (act) => (firstSend(), act());
		Object.assign(world, { keepsDrafts: true, faults: { send: [late, second] } });
		const action = email();
		await world.run(action);
		expect((await world.settled(action)).status).toBe('completed');
		expect([world.count('send'), world.count('delete'), world.sent.length]).toEqual([2, 0, 1]);
	});

	test('is not deleted when a person sent it first', async () => {
		Object.assign(world, { keepsDrafts: true, faults: { send: [(act) => (act(), act())] } });
		expect((await world.run(email())).status).toBe('completed');
		expect([world.count('delete'), world.sent.length]).toEqual([0, 1]);
	});

	test('is not sent from the trash', async () => {
		world.faults.send = [losingSend(['DRAFT', 'TRASH'])];
		const action = email();
		await world.run(action);
		expect((await world.settled(action)).error.message).toContain('discarded');
		expect([world.count('send'), world.count('delete'), world.sent]).toEqual([1, 0, []]);
	});

	test('is left alone if it is labelled neither as sent nor as a draft', async () => {
		world.faults.send = [losingSend(['TRASH'])];
		const action = email();
		await world.run(action);
		world.gateway.clock.advance(3_600_000);
		expect((await world.afterAsking(action)).status).toBe('unknown');
		expect([world.count('send'), world.count('delete')]).toEqual([1, 0]);
	});
});
