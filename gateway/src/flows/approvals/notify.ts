import { foldName } from '../../../../core/action';
import type { Notify } from '../../platform/config/notices';
import type { Reader, Transaction } from '../../platform/database/database';
import { noticesFor } from '../../policy/notices';
import { mayDecide } from '../../policy/quorum';
import type { Rule } from '../../policy/schema';
import { requestsUnder } from '../../records/approvals/lists';
import { demandsOn, statusOf, votersOf, type ApprovalRow } from '../../records/approvals/row';
import { listMailboxes } from '../../records/approvers';
import { audit } from '../../records/audit/entries';
import { enqueueNotice, setTimer, type Notice, type Timer } from '../../records/notices';
import type { Gateway } from '../gateway';

type Told = Pick<Notice, 'kind' | 'id'>;

function demandsOnAll(gateway: Gateway, requests: ApprovalRow[]): Rule[] {
	const demands = requests.flatMap((request) => demandsOn(gateway, request));
	return [...new Map(demands.map((rule) => [rule.name, rule])).values()];
}

/** An email goes to each of `among` who could still add a vote. */
async function tell(
	tx: Transaction,
	gateway: Gateway,
	requests: ApprovalRow[],
	notify: Notify,
	notice: Told,
	among?: string[],
): Promise<void> {
	for (const channel of notify.slack) await enqueueNotice(tx, 'slack', channel, notice);
	for (const chat of notify.telegram ? (gateway.config.telegram?.chats ?? []) : [])
		await enqueueNotice(tx, 'telegram', String(chat), notice);
	if (!notify.email) return;
	const open = requests.map((request) => ({
		demands: demandsOn(gateway, request),
		voters: votersOf(request).map(foldName),
	}));
	for (const { address, approver } of await listMailboxes(tx, gateway)) {
		const name = foldName(approver);
		const isNeeded = open.some(
			({ demands, voters }) => mayDecide(demands, name) && !voters.includes(name),
		);
		if (isNeeded && (among?.includes(name) ?? true))
			await enqueueNotice(tx, 'email', address, { ...notice, approver });
	}
}

export function isForTelegram(gateway: Gateway, request: ApprovalRow): boolean {
	return noticesFor(gateway, demandsOn(gateway, request)).notify.telegram;
}

/** Tells of a new request or batch, and sets its reminder and escalations. */
export async function announceToApprovers(
	tx: Transaction,
	gateway: Gateway,
	id: string,
	requests: ApprovalRow[],
): Promise<void> {
	const { notify, remindAfter, escalations } = noticesFor(gateway, demandsOnAll(gateway, requests));
	await tell(tx, gateway, requests, notify, { kind: 'request', id });
	if (remindAfter) await setTimer(tx, id, 'reminder', remindAfter);
	for (const { after } of escalations) await setTimer(tx, id, `escalation ${after}`, after);
	gateway.wake();
}

export async function waitingUnder(reader: Reader, id: string): Promise<ApprovalRow[]> {
	return (await requestsUnder(reader, id)).filter((request) => statusOf(request) === 'pending');
}

export async function remindOrEscalate(
	tx: Transaction,
	gateway: Gateway,
	{ record_id: id, kind }: Timer,
): Promise<void> {
	const requests = await waitingUnder(tx, id);
	if (requests.length === 0) return;
	const { notify, escalations } = noticesFor(gateway, demandsOnAll(gateway, requests));
	if (kind === 'reminder') return tell(tx, gateway, requests, notify, { kind, id });
	const due = escalations.filter(({ after }) => kind === `escalation ${after}`);
	for (const { to, notify: where } of new Map(
		due.map((one) => [JSON.stringify(one), one]),
	).values()) {
		audit(tx, {
			type: 'approval.escalated',
			actor: 'gateway',
			requester: requests[0].requester,
			record_id: id,
			facts: { to },
		});
		await tell(tx, gateway, requests, where, { kind: 'escalation', id }, to);
	}
}

/** Anyone can ask for a link, so a mailbox gets at most one in this time. */
const SIGN_IN_REST_MS = 60_000;

/** Does nothing for an address that is no approver's. */
export async function mailSignInLink(gateway: Gateway, typed: string, id: string): Promise<void> {
	const mailbox = (await listMailboxes(gateway.db, gateway)).find(
		({ address }) => address === foldName(typed),
	);
	if (!mailbox) return;
	await gateway.db.transaction(async (tx) => {
		if (await setTimer(tx, `email:${mailbox.address}`, 'rest', SIGN_IN_REST_MS))
			await enqueueNotice(tx, 'email', mailbox.address, {
				kind: 'sign_in',
				id,
				approver: mailbox.approver,
			});
	});
	gateway.wake();
}
