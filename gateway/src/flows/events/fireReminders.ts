import { findDueReminders, fireReminder } from '../../records/reminders';
import type { Gateway } from '../gateway';

export async function fireReminders(gateway: Gateway): Promise<void> {
	const due = await findDueReminders(gateway.db);
	if (due.length === 0) return;
	await gateway.db.transaction(async (tx) => {
		for (const reminder of due) await fireReminder(tx, gateway, reminder);
	});
	gateway.wake();
}
