import type { Button, KnownBlock } from '@slack/web-api';
import { routeOf } from '../../../../core/action';
import { obstaclesTo } from '../../flows/approvals/obstacles';
import { stampOf } from '../../flows/approvals/shown';
import type { Gateway } from '../../flows/gateway';
import { environmentOf, plainName } from '../../policy/caller';
import { shortfalls } from '../../policy/quorum';
import { findRepeats } from '../../records/approvals/lists';
import {
	approvedAction,
	demandsOn,
	inboxUrlOf,
	requestedAction,
	requesterOf,
	statusOf,
	type ApprovalRow,
} from '../../records/approvals/row';
import { standingVoters } from '../../records/approvers';
import { findExecution } from '../../records/executions/read';
import { comparisonsInLines, detailsInLines, LEAD_IN, TOO_LONG, type Topic } from '../words/chat';
import { clipped } from '../words/gist';
import {
	decisionInWords,
	progressOf,
	tallyOf,
	standingOfRepeat,
	votesInWords,
	type Progress,
} from '../words/progress';
import { withMarkers } from '../words/visible';

/** Slack refuses blocks of about 13,000 characters in all. This leaves room for the lines around them. */
const LONGEST_PAYLOAD = 7000;
const LONGEST_LINE = 600;

/** Rich text is shown as it is, so nothing in it can mention, link or format. */
function textBlock(text: string, look: 'bold' | 'code' | 'plain' = 'plain'): KnownBlock {
	const elements = [
		{ type: 'text' as const, text, ...(look === 'bold' && { style: { bold: true } }) },
	];
	return {
		type: 'rich_text',
		elements: [
			look === 'code'
				? { type: 'rich_text_preformatted', elements }
				: { type: 'rich_text_section', elements },
		],
	};
}

function button(action_id: string, text: string, more: Partial<Button>): Button {
	return { type: 'button', action_id, text: { type: 'plain_text', text }, ...more };
}

export const lineBlock = (text: string): KnownBlock =>
	textBlock(clipped(withMarkers(text), LONGEST_LINE));

/** A single request's data and details, or nothing if Slack cannot show them whole. */
export function payloadBlocks(gateway: Gateway, approval: ApprovalRow): KnownBlock[] | undefined {
	const details = detailsInLines(gateway, { ...approval, title: null }).join('\n');
	const blocks = [
		textBlock(withMarkers(JSON.stringify(approvedAction(approval).data, null, 2)), 'code'),
		...(details ? [textBlock(withMarkers(details))] : []),
	];

	return Buffer.byteLength(JSON.stringify(blocks)) <= LONGEST_PAYLOAD && !approval.batch_id
		? blocks
		: undefined;
}

async function stateOf(gateway: Gateway, approval: ApprovalRow): Promise<string[]> {
	const { db } = gateway;
	const status = statusOf(approval);
	if (status === 'pending') {
		const voters = await standingVoters(db, gateway, approval);
		const repeat = (await findRepeats(db, [approval])).get(approval.id);
		const refusal = (await obstaclesTo(gateway, [approval])).get(approval.id);
		return [
			approval.edited_by ? `Edited by ${approval.edited_by}.` : '',
			repeat ? `Warning: identical to another request (${standingOfRepeat(repeat)}).` : '',
			refusal ? `Warning: as things stand, this would not run. ${refusal}` : '',
			...(await comparisonsInLines(gateway, approval)),
			votesInWords(voters, shortfalls(demandsOn(gateway, approval), voters)),
		];
	}
	const execution = approval.execution_id
		? await findExecution(db, approval.execution_id)
		: undefined;
	const { text, detail = '' } = progressOf(approval, execution) as Progress;
	const decision = status === 'expired' ? 'expired' : decisionInWords(approval);
	return [
		`This was ${decision}${approval.comment ? `: ${approval.comment}` : '.'}`,
		`${text}. ${detail}`.trim(),
	];
}

/** The message as the record now stands. `text` is what a notification shows, and has no word of an agent's. */
export async function messageAbout(
	gateway: Gateway,
	id: string,
	topic: Topic,
): Promise<{ text: string; blocks: KnownBlock[] }> {
	const { requests, batch, heading, waiting } = topic;
	const [first] = requests;
	const payload = batch ? [] : payloadBlocks(gateway, first);
	const state = batch ? [await tallyOf(gateway.db, requests)] : await stateOf(gateway, first);
	const value = `${id} ${stampOf(first)}`;
	const isOpen = !batch && waiting > 0;
	const buttons = [
		...(isOpen && payload ? [button('approve', 'Approve', { style: 'primary', value })] : []),
		...(isOpen ? [button('reject', 'Reject', { style: 'danger', value })] : []),
		button('open', 'Open', { url: inboxUrlOf(gateway, id) }),
	];
	const about = `${batch ? '' : `${routeOf(requestedAction(first))}, `}asked for by ${plainName(first.requester)} in ${environmentOf(requesterOf(first))}`;
	const lines = [...state, payload || !isOpen ? '' : TOO_LONG].filter(Boolean);
	return {
		text: waiting > 0 ? LEAD_IN.request : 'A request has been decided',
		blocks: [
			textBlock(clipped(heading, LONGEST_LINE), 'bold'),
			lineBlock(about),
			...(payload ?? []),
			...lines.map(lineBlock),
			{ type: 'actions', elements: buttons },
		],
	};
}
