import { now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { insertRow } from './rows';

/** A message of ours that a person can reply to or press. */
export type MessageRow = {
	bot: string;
	chat_id: number;
	message_id: number;
	/** The task or the approval. */
	record_id: string;
	/** The question's id, or the stamp of the request as it was shown. */
	subject: string;
	parts_left: number;
	can_approve: 0 | 1;
};

export type Chat = Pick<MessageRow, 'bot' | 'chat_id'>;

/** A subquery for another table's query. Its two values are the bot and the chat. */
export const MESSAGES_IN_CHAT =
	'SELECT 1 FROM telegram_messages m WHERE m.bot = ? AND m.chat_id = ?';

/** Telegram keeps an update for a day. */
const UPDATES_KEPT_MS = 2 * 86_400_000;

export async function storeMessage(tx: Transaction, message: MessageRow): Promise<void> {
	await insertRow(tx, 'telegram_messages', message);
}

export function findMessage(
	reader: Reader,
	bot: string,
	message: { chat: { id: number }; message_id: number },
): Promise<MessageRow | undefined> {
	const text = 'SELECT * FROM telegram_messages WHERE bot = ? AND chat_id = ? AND message_id = ?';
	return first<MessageRow>(reader, text, bot, message.chat.id, message.message_id);
}

/** The subject of each message about the record in the chat. */
export async function subjectsShown(
	reader: Reader,
	{ bot, chat_id }: Chat,
	recordId: string,
): Promise<string[]> {
	const text =
		'SELECT subject FROM telegram_messages WHERE bot = ? AND chat_id = ? AND record_id = ?';
	return (await reader.all<MessageRow>(text, bot, chat_id, recordId)).map(({ subject }) => subject);
}

/** The ids of the single requests that wait, and that the chat may not have seen as they now are. */
export async function findUnshownRequests(
	reader: Reader,
	{ bot, chat_id }: Chat,
): Promise<string[]> {
	const text = `SELECT id FROM approvals a WHERE status = 'pending' AND batch_id IS NULL AND NOT EXISTS
		(${MESSAGES_IN_CHAT} AND record_id = a.id AND subject = a.fingerprint AND a.edited_data IS NULL AND a.message IS NULL) ORDER BY id`;
	return (await reader.all<{ id: string }>(text, bot, chat_id)).map(({ id }) => id);
}

/** False if the update had been handled already. */
export async function markUpdateHandled(
	tx: Transaction,
	bot: string,
	update_id: number,
): Promise<boolean> {
	if (!(await insertRow(tx, 'telegram_updates', { bot, update_id, at: now() }))) return false;
	await tx.run('DELETE FROM telegram_updates WHERE at < ?', now() - UPDATES_KEPT_MS);
	return true;
}

export async function nextUpdateOf(reader: Reader, bot: string): Promise<number> {
	const text = 'SELECT next_update FROM telegram_bots WHERE id = ?';
	return (await first<{ next_update: number }>(reader, text, bot))?.next_update ?? 0;
}

export async function setNextUpdate(tx: Transaction, bot: string, updateId: number): Promise<void> {
	const text = `INSERT INTO telegram_bots (id, next_update) VALUES (?, ?)
		ON CONFLICT (id) DO UPDATE SET next_update = excluded.next_update`;
	await tx.run(text, bot, updateId);
}
