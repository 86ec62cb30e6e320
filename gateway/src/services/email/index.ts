import type { z } from 'zod';
import { plainMessage } from '../../../../core/forms/email';
import type { JsonObject } from '../../../../core/json';
import { now } from '../../platform/clock';
import { smtpSettings, type SmtpSettings } from '../../platform/config/notices';
import { section } from '../../platform/config/values';
import { domainOf, sendMail } from '../../platform/smtp';
import type { ExecutionOutcome } from '../../records/executions/row';
import { findRest, forgetFault, LOGIN_PACE, startRest } from '../../records/rests';
import { done, forNow, inDoubt, notDone } from '../outcome';
import type { Attempt, Prepared, Service } from '../service';
import { mailOf, readMessageToSend, type Message } from './message';

const settings = section(smtpSettings);
const SUBJECT = 'services.email';

async function send(
	smtp: SmtpSettings,
	message: Message,
	{ db, settings: gateway, lease, executionId }: Attempt,
): Promise<ExecutionOutcome> {
	const rest = await findRest(db, SUBJECT);
	if (rest && rest.ends_at > now()) {
		const { cause, is_lasting } = rest;
		const refusal = notDone(
			'SERVICE_ERROR',
			`The email was sent to nobody. The mail server refused the last login (${cause}). Check the user and password under ${SUBJECT}.`,
			{ cause, refused_recipients: [] },
		);
		return is_lasting ? refusal : forNow(refusal);
	}
	// Lets a person find it in the server's log when the outcome is unknown.
	const message_id = `<${executionId}@${domainOf(smtp.from) ?? 'hermes.invalid'}>`;
	const failure = await sendMail(
		gateway,
		smtp,
		{ ...mailOf(message), messageId: message_id },
		lease.confirm,
	);
	// What became of the email is known, whether or not this can be stored.
	if (failure ? failure.isLoginRefused : rest)
		await lease
			.whileHeld((tx) =>
				failure
					? startRest(tx, SUBJECT, LOGIN_PACE, {
							cause: failure.cause,
							isLasting: !failure.mayPass,
						})
					: forgetFault(tx, SUBJECT),
			)
			.catch(() => undefined);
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
