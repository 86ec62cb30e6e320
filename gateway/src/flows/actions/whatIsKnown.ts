// What is known of a request before any record is read. `gather.ts` adds what the database holds.
import type { HermesError } from '../../../../core/error';
import type { KnownAnswers } from '../../../../core/rules/subject';
import { currentDate } from '../../platform/clock';
import type { Content } from '../../policy/content';
import type { Facts } from '../../policy/facts';
import type { ClaimTraits, Hold, Situation } from '../../policy/judge';
import type { Room } from '../../policy/limits';
import type { ApprovalRow } from '../../records/approvals/row';
import type { ExecutionRow } from '../../records/executions/row';
import type { Claim } from '../../records/subscriptions';
import type { Turn } from '../../records/turns';
import type { Handler } from '../../services/service';
import { toolHandler } from '../../services/tools';
import type { Configured } from '../gateway';
import type { ActionRequest } from './read';
import type { Repeat } from './repeats';
import { handlerAmong } from './routeRegistry';

/** All that `decide` goes by. */
export type Known = {
	request: ActionRequest;
	/** What would run: the stored action if a person approved it, else the request's. */
	content: Content;
	now: Date;
	claims: Claim[];
	/** What performs the route. None for a review, after which the workflow performs the action. */
	handler: Handler | undefined;
	claim: ClaimTraits;
	/** An error if a lookup failed. */
	facts: Facts | HermesError;
	/** For the rules that ask whether a value is known. */
	knownValues?: KnownAnswers;
	/** The limits that apply. An error if one of them cannot count the action. */
	room: Room[] | HermesError;
	/** The execution that has the request's key, or that spent the approval which it names. */
	earlier?: ExecutionRow;
	/** The request for approval that has the request's key. */
	keyed?: ApprovalRow;
	/** The approval that the request names, or else one for the same action. An error if it was rejected or has expired. */
	approval?: ApprovalRow | HermesError;
	/** Why the approval that the request names does not count for it. */
	misnamed?: Hold;
	repeat?: Repeat;
	/** The step before it in its plan has not completed. */
	isOutOfTurn?: boolean;
	isPaused?: boolean;
	/** For what the gateway does later by itself: the requester's key has been revoked since. */
	revoked?: HermesError;
	/** For a vote or a preview: decide as if everyone who must approve this request has done so. */
	assumesYesTo?: ApprovalRow;
	/** What ran on a recent approval of the same action. */
	answered?: ExecutionRow;
	turns?: Turn[];
};

/** A workflow that performs an action, or had it reviewed, may use the fields that a service leaves out. */
export function contentFor(
	gateway: Configured,
	{ caller, followUp }: ActionRequest,
	claims: Claim[],
	content: Content,
): Content {
	if (!content.whole) return content;
	const isForWorkflow =
		followUp.on_approval === 'report' ||
		handlerAmong(gateway, claims, caller, content.route)?.isWorkflow;
	return isForWorkflow ? content.whole : content;
}

/** What is known of a request on which nothing is on record. Previews and simulations start from it. */
export function withNoRecords(
	gateway: Configured,
	request: ActionRequest,
	claims: Claim[],
	facts: Known['facts'],
): Known {
	const { caller, followUp } = request;
	const content = contentFor(gateway, request, claims, request.content);
	const { tool } = content.action;
	const handler = tool
		? toolHandler(content.route, tool)
		: followUp.on_approval === 'report'
			? undefined
			: handlerAmong(gateway, claims, caller, content.route);
	const claim = handler ?? {};
	return { request, content, now: currentDate(), claims, handler, claim, facts, room: [] };
}

export function situationIn(
	{ request, content, knownValues, now }: Known,
	facts: Facts,
): Situation {
	const { action, form } = content;
	return { caller: request.caller, action, form, facts, known: knownValues, now };
}
