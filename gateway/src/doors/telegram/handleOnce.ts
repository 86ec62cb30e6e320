import type { Gateway } from '../../flows/gateway';
import type { Transaction } from '../../platform/database/database';
import { markUpdateHandled } from '../../records/telegram';
import type { Bot } from './bot';

const alreadyHandled = new Error('The update has already been handled.');

/**
 * Runs `work` unless the update has been handled. The update is marked in the first transaction
 * that `work` commits, so a crash can neither lose its effect nor repeat it.
 */
export async function handleOnce(
	gateway: Gateway,
	bot: Bot,
	updateId: number,
	work: (gateway: Gateway) => Promise<string | undefined>,
): Promise<string | undefined> {
	const { db } = gateway;
	let isMarked = false;
	async function mark(tx: Transaction): Promise<void> {
		if (!(await markUpdateHandled(tx, bot.id, updateId))) throw alreadyHandled;
	}
	async function transaction<T>(inner: (tx: Transaction) => Promise<T>): Promise<T> {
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
