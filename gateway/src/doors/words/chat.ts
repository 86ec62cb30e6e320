import { comparisonsFor } from '../../flows/approvals/comparisons';
import type { Gateway } from '../../flows/gateway';
import type { Reader } from '../../platform/database/database';
import { environmentOf } from '../../policy/caller';
import { requestsUnder } from '../../records/approvals/lists';
import { sentAs } from '../../records/approvals/present';
import {
	factsOf,
	requestedAction,
	requesterOf,
	statusOf,
	type ApprovalRow,
} from '../../records/approvals/row';
import { findBatch, isBatchId, type BatchRow } from '../../records/batches';
import type { Notice } from '../../records/notices';
import { clipped } from './gist';
import { newValueInWords } from './known';
import { withMarkers } from './visible';
import { titleOf } from './wording';

// A request as plain lines, for Telegram, Slack and email.

export const TOO_LONG = 'This is too long to show here, so it can be approved only in the inbox.';

export const LEAD_IN: Record<Notice['kind'], string> = {
	request: 'Approval needed',
	update: 'Approval needed',
	reminder: 'Still waiting',
	escalation: 'Escalated, and still waiting',
	sign_in: 'Your sign-in link',
};

const oneLine = (text: string): string => withMarkers(text.replace(/\s+/g, ' '));

/** The heading comes from the route, with the workflow's own title beside it. */
export function headingOf(requests: ApprovalRow[], batch?: BatchRow): string {
	const titles = [...new Set(requests.map((request) => titleOf(request.route)))];
	const what = titles.length > 2 ? 'several kinds' : titles.join(', ');
	const counted =
		batch?.kind === 'plan' ? `A plan of ${requests.length} steps` : `A batch of ${requests.length}`;
	const title = (batch ?? requests[0]).title;
	const environment = environmentOf(requesterOf(requests[0]));
	return oneLine(
		`${environment === 'production' ? '' : `[${environment}] `}${batch ? `${counted} (${what})` : what}${title ? `: ${title}` : ''}`,
	);
}

/** All that a person needs beside the data. Values are JSON, so that no line of them can pass for one of ours. */
export function detailsInLines(gateway: Gateway, approval: ApprovalRow): string[] {
	const { context, tool } = requestedAction(approval);
	const respelt = JSON.stringify(sentAs(gateway, approval));
	return [
		approval.title && `Title: ${oneLine(approval.title)}`,
		approval.message && `Why: ${oneLine(approval.message)}`,
		tool?.does && `What the tool will do: ${JSON.stringify(tool.does)}`,
		context && `From the workflow: ${JSON.stringify(context)}`,
		(approval.edited_facts ?? approval.facts) &&
			`From the system: ${JSON.stringify(factsOf(approval))}`,
		approval.unused_fields !== '[]' && `Without effect: ${approval.unused_fields}`,
		respelt !== '{}' && `Will be sent as: ${respelt}`,
	].filter((line) => typeof line === 'string');
}

/** What is new about a request, and the one that it nearly repeats. */
export async function comparisonsInLines(
	gateway: Gateway,
	approval: ApprovalRow,
): Promise<string[]> {
	const { newValues, earlier } = await comparisonsFor(gateway, approval);
	const other =
		earlier?.data && !earlier.is_same ? `The other one: ${JSON.stringify(earlier.data)}` : [];
	return [newValues.slice(0, 3).map(newValueInWords), other]
		.flat()
		.map((line) => oneLine(clipped(line, 500)));
}

export type Topic = { requests: ApprovalRow[]; batch?: BatchRow; heading: string; waiting: number };

/** What a notice is about. Nothing, if the records have been removed. */
export async function topicOf(reader: Reader, id: string): Promise<Topic | undefined> {
	const requests = await requestsUnder(reader, id);
	if (requests.length === 0) return undefined;
	const batch = isBatchId(id) ? await findBatch(reader, id) : undefined;
	const waiting = requests.filter((request) => statusOf(request) === 'pending').length;
	return { requests, batch, heading: headingOf(requests, batch), waiting };
}
