import type { z } from 'zod';
import { plainMessage } from '../../../../core/forms/email';
import type { JsonObject } from '../../../../core/json';
import { smtpSettings, type SmtpSettings } from '../../platform/config/notices';
import { section } from '../../platform/config/values';
import { sendMail } from '../../platform/smtp';
import type { ExecutionOutcome } from '../../records/executions/row';
import { done, forNow, inDoubt, notDone } from '../outcome';
import type { Attempt, Prepared, Service } from '../service';
import { mailOf, readMessageToSend, type Message } from './message';

const settings = section(smtpSettings);

async function send(
	smtp: SmtpSettings,
	message: Message,
	{ lease, executionId }: Attempt,
): Promise<ExecutionOutcome> {
	// Lets a person find it in the server's log when the outcome is unknown.
	const message_id = `<${executionId}@${/@([\w.-]+)>?$/.exec(smtp.from)?.[1] ?? 'hermes.invalid'}>`;
	const failure = await sendMail(
		smtp,
		{ ...mailOf(message), messageId: message_id },
		lease.confirm,
	);
	if (!failure) return done({ status: 'accepted', message_id });
	const { cause, mayHaveGone, mayPass, refusedRecipients } = failure;
	if (mayHaveGone)
		return inDoubt(`The mail server was given the message, and did not answer (${cause}).`, {
			cause,
			message_id,
		});
	const why =
		refusedRecipients.length > 0 ? `refused ${refusedRecipients.join(', ')}` : 'did not take it';
	const refusal = notDone(
		'SERVICE_ERROR',
		`The email was sent to nobody. The mail server ${why} (${cause}).`,
		{
			cause,
			refused_recipients: refusedRecipients,
		},
	);
	return mayPass ? forNow(refusal) : refusal;
}

function prepare(smtp: SmtpSettings, data: JsonObject): Prepared {
	const { message, unused } = readMessageToSend(data);
	const { host, port, from } = smtp;
	return {
		request: { host, port, from, message },
		destination: `SMTP ${host}:${port} ${from}`,
		unused,
		perform: (attempt) => send(smtp, message, attempt),
	};
}

export const email: Service<z.output<typeof settings>> = {
	settings,
	handlers: (smtp) => ({
		'email.send': {
			missingSetting: smtp ? undefined : 'services.email',
			plainForm: plainMessage,
			prepare: (data) => prepare(smtp as SmtpSettings, data),
		},
	}),
};
