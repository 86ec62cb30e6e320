import { useGateway, write } from '../gateway/support/fixture';
import { replicaOf, rowsOf } from '../support/gateway';
import { startMailbox } from '../support/mailbox';
import { until } from '../support/until';
import { stored, visitor } from './support';

let mailbox;
const world = useGateway(async () => {
	mailbox = await startMailbox();
	const users = ['ana', 'bo', 'cy'].map((approver) => ({
		address: `${approver}@example.com`,
		approver,
	}));
	const escalate = { after: '2h', to: ['cy'] };
	return {
		email: { ...mailbox.settings, users },
		approvals: { notify: { email: true } },
		policy: {
			rules: [
				{
					name: 'hers',
					route: '*',
					when: 'data.body.amount == 1',
					effect: 'approve',
					approvers: ['ana'],
					remind_after: '1h',
					escalate,
				},
			],
		},
	};
});
const sent = () =>
	until(() => rowsOf(world.gateway, 'outbox').length === 0).then(() => mailbox.mails.splice(0));
beforeEach(() =>
	Object.assign(mailbox, { onRecipient: () => undefined, onMessage: () => undefined }),
);
afterAll(() => mailbox.close());

const hers = (more) => write({ body: { amount: 1, ...more } });
const whom = (mails) =>
	mails.flatMap(({ recipients }) => recipients.map((address) => address.split('@')[0])).sort();
const linkIn = ({ text }) => /\/inbox\/invitations\/\S+/.exec(text)[0];

test('only those who may decide are told, and the link signs in and opens the request', async () => {
	const id = await world.ask(hers({ note: 'see https://evil.example/x' }));
	const [mail, ...others] = await sent();
	expect([whom([mail]), others, mail.html]).toEqual([['ana'], [], undefined]);
	expect(mail.text).toContain('amount: 1');
	expect(mail.text).not.toContain('evil.example');

	await visitor(world.gateway).get(linkIn(mail));
	const ana = visitor(world.gateway);
	await ana.get(linkIn(mail));
	expect((await stored(world, id)).status).toBe('pending');
	expect((await ana.post(linkIn(mail))).headers.get('location')).toBe(`/inbox/approvals/${id}`);
	expect((await ana.get(linkIn(mail))).headers.get('location')).toBe(`/inbox/approvals/${id}`);
	await ana.get(`/inbox/approvals/${id}`);
	await ana.decide(id, 'approve');
	expect((await stored(world, id)).decided_by).toBe('ana');
});

test('the sign-in page mails a link to a known address, and says the same to any other', async () => {
	const pages = [];
	for (const email of ['nobody@example.com', ' Bo@Example.com', 'bo@example.com']) {
		const person = visitor(world.gateway);
		await person.get('/inbox');
		pages.push((await person.post('/inbox/sign-in', { email })).html);
	}
	await until(() => mailbox.mails.length > 0);
	expect([new Set(pages).size, whom(await sent())]).toEqual([1, ['bo']]);
});

test('a refused address is given up, a busy server is tried again, and a hang holds up nobody else', async () => {
	const verdicts = {
		'ana@example.com': [550, 550],
		'bo@example.com': [451, 'hang'],
		'cy@example.com': [],
	};
	mailbox.onRecipient = (address) => verdicts[address].shift();
	await world.ask(write());
	expect((await sent()).map(({ recipients }) => recipients[0])).toEqual([
		'cy@example.com',
		'bo@example.com',
	]);
	expect(world.gateway.log).not.toContain('mail-password');
});

test('with two replicas, a reminder and an escalation each go out once, and not after the decision', async () => {
	const replica = replicaOf(world.gateway);
	await replica.start();
	try {
		const ids = [await world.ask(hers()), await world.ask(hers())];
		await sent();
		await (await world.gateway.client('ana', 'approver')).decide(ids[0], 'reject');
		for (const [person, subject] of [
			['ana', 'Still waiting'],
			['cy', 'Escalated'],
		]) {
			world.gateway.clock.advance(3_600_000);
			await until(() => mailbox.mails.length > 0);
			expect(await sent()).toMatchObject([
				{ recipients: [`${person}@example.com`], subject: expect.stringContaining(subject) },
			]);
		}
	} finally {
		await replica.stop();
	}
});

test('a removed approver gets no more mail', async () => {
	await world.gateway.cli('approvers', 'remove', 'cy');
	await world.ask(write());
	expect(whom(await sent())).toEqual(['ana', 'bo']);
});

test('a config that asks for a channel which is not set up is refused', async () => {
	world.gateway.writeConfig({ approvals: { notify: { slack: '#approvals' } } });
	await expect(world.gateway.cli('check')).rejects.toThrow('no "slack" section');
});
