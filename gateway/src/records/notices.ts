import { now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { enqueueUnlessWaiting } from './outbox';
import { insertRow } from './rows';

/** What the outbox holds for a channel. Its words are chosen when it is sent, from the record as it then is. */
export type Notice = {
	kind: 'request' | 'reminder' | 'escalation' | 'update' | 'sign_in';
	/** An approval or a batch. For a sign-in, the one to open afterwards, if any. */
	id: string;
	/** Whom an email is for. */
	approver?: string;
};

export type Channel = 'slack' | 'email' | 'telegram';

/**
 * `escalation` is followed by its time in milliseconds. `close` ends a batch that its requester has
 * left open. `rest` does nothing but keep another from being set.
 */
export type Timer = {
	record_id: string;
	kind: 'reminder' | 'close' | 'rest' | `escalation ${number}`;
	due_at: number;
};

type SlackMessage = {
	record_id: string;
	channel: string;
	channel_id: string | null;
	ts: string | null;
};

/** Each record has its own queue, so one that a channel refuses holds up no other. */
export async function enqueueNotice(
	tx: Transaction,
	channel: Channel,
	address: string,
	notice: Notice,
): Promise<void> {
	const url = `${channel}:${address}`;
	if (channel === 'slack' && notice.kind !== 'update')
		await insertRow(tx, 'slack_messages', { record_id: notice.id, channel: address });
	await enqueueUnlessWaiting(tx, `${url} ${notice.id}`, url, JSON.stringify(notice));
}

/** Has every Slack message about the record say how it now stands. */
export async function refreshSlackMessages(tx: Transaction, id: string): Promise<void> {
	const text = 'SELECT * FROM slack_messages WHERE record_id = ?';
	for (const { channel } of await tx.all<SlackMessage>(text, id))
		await enqueueNotice(tx, 'slack', channel, { kind: 'update', id });
}

export function findSlackMessage(
	reader: Reader,
	id: string,
	channel: string,
): Promise<SlackMessage | undefined> {
	const text = 'SELECT * FROM slack_messages WHERE record_id = ? AND channel = ?';
	return first<SlackMessage>(reader, text, id, channel);
}

export async function storeSlackMessage(
	tx: Transaction,
	{ record_id, channel, channel_id, ts }: SlackMessage,
): Promise<void> {
	const text =
		'UPDATE slack_messages SET channel_id = ?, ts = ? WHERE record_id = ? AND channel = ?';
	await tx.run(text, channel_id, ts, record_id, channel);
}

/** False if it is set already. */
export async function setTimer(
	tx: Transaction,
	record_id: string,
	kind: Timer['kind'],
	afterMs: number,
): Promise<boolean> {
	return !!(await insertRow<Timer>(tx, 'notice_timers', {
		record_id,
		kind,
		due_at: now() + afterMs,
	}));
}

export function findDueTimers(reader: Reader): Promise<Timer[]> {
	return reader.all<Timer>(
		'SELECT * FROM notice_timers WHERE due_at <= ? ORDER BY due_at LIMIT 100',
		now(),
	);
}

/** False if another gateway has taken it. */
export async function takeTimer(tx: Transaction, { record_id, kind }: Timer): Promise<boolean> {
	const text = 'DELETE FROM notice_timers WHERE record_id = ? AND kind = ?';
	return (await tx.run(text, record_id, kind)) > 0;
}

export async function forgetNotices(tx: Transaction, id: string): Promise<void> {
	await tx.run('DELETE FROM slack_messages WHERE record_id = ?', id);
}
