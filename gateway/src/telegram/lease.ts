import { randomUUID } from 'node:crypto';
import type { Gateway } from '../gateway';

export const RENEW_MS = 1500;
const LAPSE_MS = 6000;
const HOLDER = randomUUID();

/** Takes or renews the right to poll and send for a bot, which one process has at a time. */
export async function holdBot({ db }: Gateway, id: string): Promise<boolean> {
	const text = `INSERT INTO telegram_bots (id, next_update, holder, held_until) VALUES (?, 0, ?, ?)
		ON CONFLICT (id) DO UPDATE SET holder = excluded.holder, held_until = excluded.held_until
		WHERE telegram_bots.holder = excluded.holder OR telegram_bots.held_until < ?`;
	const changed = await db.transaction((tx) =>
		tx.run(text, id, HOLDER, Date.now() + LAPSE_MS, Date.now()),
	);
	return changed > 0;
}

export async function releaseBot({ db }: Gateway, id: string): Promise<void> {
	const text = 'UPDATE telegram_bots SET held_until = 0 WHERE id = ? AND holder = ?';
	await db.transaction((tx) => tx.run(text, id, HOLDER));
}
