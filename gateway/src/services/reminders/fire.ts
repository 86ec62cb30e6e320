import { emit } from '../../events/emit';
import type { Gateway } from '../../gateway';
import { update } from '../../store/database';
import { presentReminder, type ReminderRow } from './record';

const DUE =
	"SELECT * FROM reminders WHERE status = 'scheduled' AND due_at <= ? ORDER BY due_at, id LIMIT 100";

export async function fireReminders(gateway: Gateway): Promise<void> {
	if ((await gateway.db.all(DUE, Date.now())).length === 0) return;
	await gateway.db.transaction(async (tx) => {
		// Read again: another gateway may have fired some since, or an agent cancelled them.
		for (const due of await tx.all<ReminderRow>(DUE, Date.now())) {
			const fired = await update(tx, 'reminders', due, { status: 'fired', fired_at: Date.now() });
			await emit(tx, gateway, 'reminder.due', fired.requester, () => presentReminder(fired));
		}
	});
	gateway.wake();
}
