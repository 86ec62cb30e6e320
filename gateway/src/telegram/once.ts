import type { Gateway } from '../gateway';
import { first, type Sql } from '../store/database';
import type { Bot } from './bot';

/** Telegram keeps an update for a day. */
const KEPT_MS = 2 * 86_400_000;

const alreadyHandled = new Error('The update has already been handled.');

/**
 * Runs `work` unless the update has been handled. The update is marked in the first transaction
 * that `work` commits, so a crash can neither lose its effect nor repeat it.
 */
export async function once(
	gateway: Gateway,
	bot: Bot,
	updateId: number,
	work: (gateway: Gateway) => Promise<string | undefined>,
): Promise<string | undefined> {
	const { db } = gateway;
	let isMarked = false;
	async function mark(tx: Sql): Promise<void> {
		const marked = 'SELECT 1 FROM telegram_updates WHERE bot = ? AND update_id = ?';
		if (await first(tx, marked, bot.id, updateId)) throw alreadyHandled;
		const now = Date.now();
		await tx.run('DELETE FROM telegram_updates WHERE at < ?', now - KEPT_MS);
		const text = 'INSERT INTO telegram_updates (bot, update_id, at) VALUES (?, ?, ?)';
		await tx.run(text, bot.id, updateId, now);
	}
	async function transaction<T>(inner: (tx: Sql) => Promise<T>): Promise<T> {
		const result = await db.transaction(async (tx) => {
			if (!isMarked) await mark(tx);
			return inner(tx);
		});
		isMarked = true;
		return result;
	}
	try {
		const answer = await work({ ...gateway, db: { ...db, transaction } });
		if (!isMarked) await db.transaction(mark);
		return answer;
	} catch (error) {
		if (error === alreadyHandled) return undefined;
		throw error;
	}
}
