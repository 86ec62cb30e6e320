import type { Courier } from '../../flows/events/deliverEvents';
import { zoneOf } from '../../flows/activity/activity';
import { invitationUrl } from '../../flows/people/people';
import { sendMail } from '../../platform/smtp';
import { plainName } from '../../policy/caller';
import { approvedAction } from '../../records/approvals/row';
import { issueLink, revokeToken } from '../../records/approverTokens';
import { listMailboxes } from '../../records/approvers';
import { LEAD_IN, topicOf, type Topic } from '../words/chat';
import { gistOfData } from '../words/gist';
import { withMarkers } from '../words/visible';
import { timeInWords } from '../words/wording';

/** A mail program would make a link of an address that an agent wrote. */
function withoutLinks(text: string): string {
	return text.replace(/:(?=\/\/)|(?<=\p{L})\.(?=\p{L}{2})|\.(?=\w+\/)/gu, '[$&]');
}

/** The payload and the facts stay in the inbox, since mail is kept and passed on. */
function summaryOf({ requests, batch, waiting }: Topic, zone: string): string[] {
	const [first] = requests;
	return [
		batch
			? `${waiting} of its requests wait for a decision.`
			: withoutLinks(withMarkers(gistOfData(approvedAction(first).data))),
		`Asked by ${plainName(first.requester)}. It expires ${timeInWords(first.expires_at, zone).exact}.`,
	];
}

/** The link is made only now, so that the outbox holds nothing that signs anyone in. */
export const mailNotice: Courier = async (gateway, address, { kind, id, approver = '' }, lease) => {
	const { db, config } = gateway;
	const isApprover = (await listMailboxes(db, gateway)).some(
		(one) => one.address === address && one.approver === approver,
	);
	const topic = kind === 'sign_in' ? undefined : await topicOf(db, id);
	if (!config.email || !isApprover || (kind !== 'sign_in' && !topic?.waiting)) return 'needless';

	const token = await lease.whileHeld((tx) => issueLink(tx, approver));
	const link = invitationUrl(gateway, token) + (id && `?open=${id}`);
	const heading = topic && withoutLinks(topic.heading);
	const lines = [
		...(topic
			? [heading, ...summaryOf(topic, zoneOf(gateway)), '', 'Open it to decide:']
			: ['Sign in to Hermes:']),
		link,
		'',
		`This link can sign in as ${approver}, once and within 3 days. Do not pass it on.`,
	];
	const failure = await sendMail(gateway.settings, config.email, {
		to: address,
		subject: heading ? `${LEAD_IN[kind]}: ${heading}` : LEAD_IN[kind],
		text: lines.join('\n'),
		headers: { 'Auto-Submitted': 'auto-generated' },
	});
	if (!failure) return 'sent';

	const { cause, isRefused, isLoginRefused, isAboutServer, mayPass, mayHaveGone } = failure;
	if (mayHaveGone) return { cause, mayHaveArrived: true };
	await db.transaction((tx) => revokeToken(tx, token));
	if (isAboutServer) return { cause, holds: 'channel', isLasting: isLoginRefused || !mayPass };
	return isRefused ? { cause, isFinal: true } : { cause, holds: 'address' };
};
