import type { CallbackQuery } from 'grammy/types';
import { fingerprintOf, routeOf } from '../../../core/action';
import { decide } from '../approvals/decide';
import { approvedAction, referenceTo, type ApprovalRow } from '../approvals/record';
import type { Gateway } from '../gateway';
import { withMarkers } from '../inbox/visible';
import { first } from '../store/database';
import { logTrouble, type Bot } from './bot';
import { findMessage, IN_CHAT, type Outgoing } from './messages';
import type { TelegramUser } from './settings';
import { gistOf, LONGEST_MESSAGE } from './text';

const TOO_LONG = 'This is too long to show here, so it can be approved only in the inbox.';

/** The data is JSON, so that no line of it can pass for one of ours. */
function present(gateway: Gateway, approval: ApprovalRow): { text: string; isWhole: boolean } {
	const action = approvedAction(approval);
	const { review_url, expires_at } = referenceTo(gateway, approval);
	const facts = [
		`Approval needed${approval.edited_data ? ' (edited by an approver)' : ''}: ${routeOf(action)}`,
		`Requested by: ${approval.requester}`,
		`Rule: ${approval.rule}`,
		`Expires: ${expires_at}`,
	];
	const unused =
		approval.unused_fields === '[]' ? [] : [`Without effect: ${approval.unused_fields}`];
	const link = `Inbox: ${review_url}`;
	const data = JSON.stringify(action.data, null, 2);
	const whole = withMarkers([...facts, ...unused, link, '', data].join('\n'));
	if (whole.length <= LONGEST_MESSAGE) return { text: whole, isWhole: true };
	const brief = facts.map((fact) => gistOf(withMarkers(fact)));
	return { text: [...brief, link, '', TOO_LONG].join('\n'), isWhole: false };
}

/** An approval is sent again after an edit, since the old message shows other data. */
export async function nextApproval(
	gateway: Gateway,
	bot: Bot,
	chat_id: number,
): Promise<Outgoing | undefined> {
	if (!bot.settings.users.some(({ approver }) => approver)) return undefined;
	const unsentOrEdited = `SELECT * FROM approvals a WHERE status = 'pending' AND expires_at > ?
		AND (edited_data IS NOT NULL
			OR NOT EXISTS (${IN_CHAT} AND m.record_id = a.id AND m.subject = a.fingerprint))
		AND id > ? ORDER BY id LIMIT 1`;
	const after = (id: string): Promise<ApprovalRow | undefined> =>
		first<ApprovalRow>(gateway.db, unsentOrEdited, Date.now(), bot.id, chat_id, id);
	for (let approval = await after(''); approval; approval = await after(approval.id)) {
		const { id: record_id } = approval;
		const subject = fingerprintOf(approvedAction(approval));
		const shown = `${IN_CHAT} AND record_id = ? AND subject = ?`;
		if (await first(gateway.db, shown, bot.id, chat_id, record_id, subject)) continue;
		const { text, isWhole } = present(gateway, approval);
		const buttons = (isWhole ? ['Approve', 'Reject'] : ['Reject']).map((label) => ({
			text: label,
			callback_data: `${label.toLowerCase()}:${record_id}`,
		}));
		const can_approve = isWhole ? 1 : 0;
		return { chat_id, record_id, subject, text, buttons, parts_left: 0, can_approve };
	}
	return undefined;
}

/** Gives what to tell the person. A client can send any data, so only the stored message is trusted. */
export async function readPress(
	gateway: Gateway,
	bot: Bot,
	{ approver }: TelegramUser,
	{ data, message }: CallbackQuery,
): Promise<string> {
	if (!approver) return 'Your Telegram account is not linked to an approver.';
	const shown = message && (await findMessage(gateway, bot, message));
	const decision = (['approve', 'reject'] as const).find(
		(name) => data === `${name}:${shown?.record_id}`,
	);
	if (!shown || !decision) return 'That button does not belong to this message.';
	if (decision === 'approve' && !shown.can_approve) return TOO_LONG;
	const caller = { name: approver, role: 'approver' } as const;
	const { status } = await decide(gateway, caller, shown.record_id, {
		decision,
		seen: shown.subject,
	});
	if (status === 'pending') return 'Your approval is recorded. It needs someone else too.';
	const outcome = status === 'approved' ? 'Approved' : 'Rejected';
	const mark = { text: `${outcome} by ${approver}`, callback_data: `reject:${shown.record_id}` };
	await bot.api
		.editMessageReplyMarkup(shown.chat_id, shown.message_id, {
			reply_markup: { inline_keyboard: [[mark]] },
		})
		.catch((error: unknown) => logTrouble(gateway, error));
	return `${outcome}.`;
}
