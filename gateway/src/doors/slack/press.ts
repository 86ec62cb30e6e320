import type { View } from '@slack/web-api';
import { HermesError } from '../../../../core/error';
import { MAX_REASON } from '../../../../core/limits';
import { stampOf } from '../../flows/approvals/shown';
import { checkMayDecide, castVote } from '../../flows/approvals/vote';
import type { Gateway } from '../../flows/gateway';
import type { SlackSettings } from '../../platform/config/notices';
import { getApproval } from '../../records/approvals/read';
import { refreshSlackMessages } from '../../records/notices';
import { TOO_LONG } from '../words/chat';
import { reopenedBy } from '../words/progress';
import { openSlack, slackCause } from './client';
import { lineBlock, payloadBlocks } from './message';

/** The parts of Slack's payload that matter, for a button or for the form that Reject opens. */
export type Interaction = {
	type: string;
	user: { id: string };
	channel?: { id: string };
	trigger_id: string;
	actions?: Array<{ action_id: string; value?: string }>;
	view?: {
		private_metadata: string;
		state: { values: { reason?: { text?: { value?: string | null } } } };
	};
};

const plain = (text: string): { type: 'plain_text'; text: string } => ({
	type: 'plain_text',
	text,
});

function reasonForm(private_metadata: string): View {
	const element = {
		type: 'plain_text_input',
		action_id: 'text',
		multiline: true,
		max_length: MAX_REASON,
	} as const;
	return {
		type: 'modal',
		private_metadata,
		title: plain('Reject this request'),
		submit: plain('Reject'),
		blocks: [
			{
				type: 'input',
				block_id: 'reason',
				optional: true,
				label: plain('Why? The agent is told your reason.'),
				element,
			},
		],
	};
}

/** Gives what to tell the person, if the message itself will not say it. */
async function act(
	gateway: Gateway,
	settings: SlackSettings,
	interaction: Interaction,
	channel: string,
	id: string,
	seen: string,
): Promise<string | undefined> {
	const { user, actions, view, trigger_id } = interaction;
	const name = settings.users.find((one) => one.id === user.id)?.approver;
	if (!name)
		return `You cannot decide this, because your Slack account (${user.id}) is not linked to an approver.`;
	const approver = { name, role: 'approver' } as const;
	if (view) {
		const comment = view.state.values.reason?.text?.value?.slice(0, MAX_REASON).toWellFormed();
		await castVote(gateway, approver, id, { decision: 'reject', comment, mayBeSecondTap: true });
		return undefined;
	}
	const approval = await getApproval(gateway.db, approver, id);
	if (actions?.[0].action_id === 'reject') {
		checkMayDecide(gateway, approver, [approval]);
		await (
			await openSlack(settings)
		).views.open({ trigger_id, view: reasonForm(`${id} ${seen} ${channel}`) });
		return undefined;
	}
	if (!seen || !payloadBlocks(gateway, approval)) return TOO_LONG;
	// The vote will be refused, and the person needs a message that they can approve.
	if (seen !== stampOf(approval))
		await gateway.db.transaction((tx) => refreshSlackMessages(tx, id));
	const voted = await castVote(gateway, approver, id, {
		decision: 'approve',
		shown: { [id]: seen },
		isFromChat: true,
		mayBeSecondTap: true,
	});
	if (voted.status !== 'pending') return undefined;
	return reopenedBy(voted, name) ?? 'Your approval has counted. It needs someone else too.';
}

export async function answerPress(gateway: Gateway, interaction: Interaction): Promise<void> {
	const settings = gateway.config.slack;
	const [action] = interaction.actions ?? [];
	const value =
		interaction.type === 'view_submission'
			? interaction.view?.private_metadata
			: ['approve', 'reject'].includes(action?.action_id) && action.value;
	if (!settings || !value) return;
	const [id, seen, channel = interaction.channel?.id ?? ''] = value.split(' ');
	const answer = await act(gateway, settings, interaction, channel, id, seen).catch(
		(error: unknown) => {
			if (error instanceof HermesError && error.details.in_doubt)
				return 'Your decision may or may not have been saved. Press Open to see.';
			if (error instanceof HermesError) return `Nothing was recorded. ${error.message}`;
			gateway.log.warn({ cause: slackCause(error) }, 'A press in Slack could not be answered');
			return 'That did not work. Press Open, and decide in the inbox.';
		},
	);
	if (!answer) return;
	const { chat } = await openSlack(settings);
	await chat.postEphemeral({
		channel,
		user: interaction.user.id,
		text: 'About your decision',
		blocks: [lineBlock(answer)],
	});
}
