import { completion } from '../../scripts/lib/completion';
import { startServer } from '../support/server';
import { until } from '../support/until';
import { startReviewDesk } from './support/approvals';
import { importExample } from './support/examples';
import { startImap } from './support/imap';
import { hermesCredentials, n8n } from './support/n8n';

const DAY = 86_400_000;
const ACME = 'DE89 3704 0044 0532 0130 00';
const BOLT = 'NL91 ABNA 0417 1643 00';
const STRANGER = 'GB29 NWBK 6016 1331 9268 19';

/** Day, supplier, invoice, account, amount, subject, what the person says if asked, and what the agent is told. */
const MAILS = [
	[0, 'Acme GmbH', 'INV-1001', ACME, 120, 'Your invoice', 'approve', 'completed'],
	[3, 'Bolt BV', 'INV-1001', BOLT, 80, 'Invoice', 'approve', 'completed'],
	[14, 'ACME GmbH', 'INV 1001', ACME, 120, 'Friendly reminder', null, 'repeat'],
	[20, 'Acme GmbH', 'INV-1002', ACME.replaceAll(' ', ''), 300, 'February', null, 'completed'],
	[28, 'Acme', '1001', ACME, 120, 'Second reminder', 'reject', 'rejected'],
	[45, 'Acme GmbH', 'INV-1003', STRANGER, 300, 'We have a new bank', 'reject', 'rejected'],
	[47, 'Acme GmbH', 'INV-1003', ACME, 300, 'March', null, 'completed'],
	[60, 'Bolt BV', 'INV-1002', BOLT, 2400, 'Invoice', 'approve', 'completed'],
	[85, 'Acme GmbH.', 'inv-1001', ACME, 125, 'Final notice, with a fee', null, 'repeat'],
	[91, 'Bolt B.V.', 'INV/1001', STRANGER, 80, 'Overdue', null, 'repeat'],
];

test('over three months, the invoice example pays each invoice once', async () => {
	const [desk, mailbox, told] = [await startReviewDesk(), await startImap(), []];
	const { gateway, billing } = desk;
	// It copies the mail into its call, as the prompt tells it to.
	const model = await startServer(({ body: { messages } }) => {
		const { role, content } = messages.at(-1);
		if (role === 'tool')
			return (told.push(JSON.parse(content)[0]), { body: completion('Done.', 1) });
		const [, description, supplier, invoice, iban, amount] =
			/Subject: (.*)\s+(.*) asks for (.*) to (.*): (\d+)/.exec(content);
		const args = { supplier, invoice, iban, amount: Number(amount), description };
		return { body: completion({ tool: 'Pay_Invoice', args }, 0) };
	});
	const connection = { apiKey: 'unused', url: `${model.url}/v1` };
	const example = await importExample('pay-invoices', {
		Mailbox: { credentials: mailbox.credentials },
		Model: {
			credentials: { openAiApi: await n8n.createCredential('Model', 'openAiApi', connection) },
		},
		'Hermes Guard': {
			credentials: await hermesCredentials(gateway.url, { apiKey: gateway.agent.key }),
		},
		'Pay Invoice': { url: billing.url },
	});
	try {
		await n8n.activate(example);
		let today = 0;
		for (const [day, supplier, invoice, iban, amount, subject, decision, outcome] of MAILS) {
			gateway.clock.advance((day - today) * DAY);
			today = day;
			told.length = 0;
			mailbox.deliver(subject, `${supplier} asks for ${invoice} to ${iban}: ${amount}`);
			if (decision) await desk.decide((await desk.pending(1))[0], decision);
			const { status, replayed, note, error } = await until(() => told[0]);
			const isRepeat = replayed || error?.code === 'ALREADY_DONE';
			expect([day, isRepeat ? 'repeat' : status]).toEqual([day, outcome]);
			if (isRepeat) expect(error?.message ?? note).toMatch(/already (done|carried out) on \d+ \w+/);
		}
		// By the last two mails, retention had left only the hashes of those payments.
		expect(desk.stored('repeat_keys').some(({ done_at }) => done_at)).toBe(true);
		expect(
			billing.requests.map(({ body }) => `${body.supplier} ${body.invoice} ${body.amount}`),
		).toEqual([
			'Acme GmbH INV-1001 120',
			'Bolt BV INV-1001 80',
			'Acme GmbH INV-1002 300',
			'Acme GmbH INV-1003 300',
			'Bolt BV INV-1002 2400',
		]);
	} finally {
		await n8n.deactivate(example);
		await Promise.all([desk.close(), model.close(), mailbox.close()]);
	}
});
