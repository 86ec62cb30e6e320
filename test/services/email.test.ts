import { actionOn } from '../support/actions';
import { startGateway } from '../support/gateway';
import { startMailbox } from '../support/mailbox';
import { runApproved } from './support/google';

let mailbox, gateway;
beforeAll(async () => {
	mailbox = await startMailbox();
	gateway = await startGateway({ services: { email: mailbox.settings } });
});
beforeEach(() => void Object.assign(mailbox, { mails: [], onRecipient() {}, onMessage() {} }));
afterAll(() => Promise.all([gateway.close(), mailbox.close()]));

const letter = (data) =>
	actionOn('email.send', {
		to: 'Ana <ana@example.com>',
		bcc: 'bo@example.com',
		subject: 'Grüße',
		body: 'Hi\n.\nBye',
		...data,
	});

test('an email waits for a person, and arrives once with its Bcc hidden', async () => {
	const action = letter();
	expect((await gateway.agent.execute(action)).body.status).toBe('approval_required');
	const { result } = await runApproved(gateway, action);
	await gateway.agent.execute(action);
	expect(mailbox.mails).toMatchObject([
		{
			subject: 'Grüße',
			messageId: result.message_id,
			recipients: ['ana@example.com', 'bo@example.com'],
		},
	]);
	expect([mailbox.mails[0].bcc, mailbox.mails[0].text.replaceAll('\r', '').trim()]).toEqual([
		undefined,
		'Hi\n.\nBye',
	]);
});

test.each([
	[
		'one refused recipient',
		{ onRecipient: (to) => (to.startsWith('bo') ? 550 : undefined) },
		'failed',
	],
	['a lost connection before the message', { onRecipient: () => 'drop' }, 'failed'],
	['silence before the message', { onRecipient: () => 'hang' }, 'failed'],
	['a refused message', { onMessage: () => 554 }, 'failed'],
	['a lost connection after the message', { onMessage: () => 'drop' }, 'unknown'],
	['silence after the message', { onMessage: () => 'hang' }, 'unknown'],
])('%s', async (_, behaviour, status) => {
	Object.assign(mailbox, behaviour);
	const result = await runApproved(gateway, letter());
	expect([result.status, mailbox.mails.length]).toEqual([status, status === 'failed' ? 0 : 1]);
	expect(JSON.stringify(result) + gateway.log).not.toContain('mail-password');
});

test('a line break cannot add a header', async () => {
	const { body } = await gateway.agent.execute(letter({ subject: 'Hi\r\nBcc: eve@example.com' }));
	expect(body.error.code).toBe('VALIDATION_ERROR');
});
