import type { CallbackQuery } from 'grammy/types';
import { routeOf } from '../../../../core/action';
import { stampOf } from '../../flows/approvals/shown';
import { castVote } from '../../flows/approvals/vote';
import type { Gateway } from '../../flows/gateway';
import type { TelegramUser } from '../../platform/config/telegram';
import { environmentOf, plainName } from '../../policy/caller';
import {
	approvedAction,
	referenceTo,
	requesterOf,
	type ApprovalRow,
} from '../../records/approvals/row';
import { findMessage } from '../../records/telegram';
import { comparisonsInLines, detailsInLines, TOO_LONG } from '../words/chat';
import { reopenedBy } from '../words/progress';
import { whyHeld } from '../words/reasons';
import { withMarkers } from '../words/visible';
import { logTelegramFailure, type Bot } from './bot';
import type { Outgoing } from './messages';
import { gistOf, LONGEST_MESSAGE } from './text';

/** The data is JSON, so that no line of it can pass for one of ours. */
async function present(
	gateway: Gateway,
	approval: ApprovalRow,
): Promise<{ text: string; isWhole: boolean }> {
	const action = approvedAction(approval);
	const { review_url, expires_at } = referenceTo(gateway, approval);
	const { reason, ruleName } = whyHeld(approval.rule);
	const summary = [
		`Approval needed${approval.edited_data ? ' (edited by an approver)' : ''}: ${routeOf(action)}`,
		`Requested by: ${plainName(approval.requester)} (${environmentOf(requesterOf(approval))})`,
		`Why held: ${reason}`,
		...(ruleName ? [`Rule: ${ruleName}`] : []),
		`Expires: ${expires_at}`,
	];
	const link = `Inbox: ${review_url}`;
	const data = JSON.stringify(action.data, null, 2);
	const whole = withMarkers(
		[
			...summary,
			...detailsInLines(gateway, approval),
			...(await comparisonsInLines(gateway, approval)),
			link,
			'',
			data,
		].join('\n'),
	);
	if (whole.length <= LONGEST_MESSAGE) return { text: whole, isWhole: true };
	const brief = summary.map((line) => gistOf(withMarkers(line)));
	return { text: [...brief, link, '', TOO_LONG].join('\n'), isWhole: false };
}

export async function requestMessage(
	gateway: Gateway,
	approval: ApprovalRow,
	chat_id: number,
): Promise<Outgoing> {
	const { id: record_id } = approval;
	const { text, isWhole } = await present(gateway, approval);
	const buttons = (isWhole ? ['Approve', 'Reject'] : ['Reject']).map((label) => ({
		text: label,
		callback_data: `${label.toLowerCase()}:${record_id}`,
	}));
	const subject = stampOf(approval);
	return {
		chat_id,
		record_id,
		subject,
		text,
		buttons,
		parts_left: 0,
		can_approve: isWhole ? 1 : 0,
	};
}

/** Gives what to tell the person. A client can send any data, so only the stored message is trusted. */
export async function readPress(
	gateway: Gateway,
	bot: Bot,
	{ approver }: TelegramUser,
	{ data, message }: CallbackQuery,
): Promise<string> {
	if (!approver) return 'Your Telegram account is not linked to an approver.';
	const shown = message && (await findMessage(gateway.db, bot.id, message));
	const decision = (['approve', 'reject'] as const).find(
		(name) => data === `${name}:${shown?.record_id}`,
	);
	if (!shown || !decision) return 'That button does not belong to this message.';
	if (decision === 'approve' && !shown.can_approve) return TOO_LONG;
	const caller = { name: approver, role: 'approver' } as const;
	const voted = await castVote(gateway, caller, shown.record_id, {
		decision,
		shown: { [shown.record_id]: shown.subject },
		isFromChat: true,
	});
	const { status } = voted;
	if (status === 'pending')
		return reopenedBy(voted, approver) ?? 'Your approval is recorded. It needs someone else too.';
	const outcome = status === 'approved' ? 'Approved' : 'Rejected';
	// The mark is a button too. It repeats the press, so that it cannot reject a request that waits again.
	const mark = {
		text: `${outcome} by ${approver}`,
		callback_data: `${decision}:${shown.record_id}`,
	};
	await bot.api
		.editMessageReplyMarkup(shown.chat_id, shown.message_id, {
			reply_markup: { inline_keyboard: [[mark]] },
		})
		.catch((error: unknown) => logTelegramFailure(gateway, error));
	return `${outcome}.`;
}
