import { fingerprintOf, includesName, type HermesAction } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import type { Reader, Transaction } from '../../platform/database/database';
import { lookupsFor, type Facts } from '../../policy/facts';
import type { Hold } from '../../policy/judge';
import type { Charge } from '../../policy/limits';
import { shortfalls } from '../../policy/quorum';
import { repeatRulesFor } from '../../policy/repeats';
import {
	approvedAction,
	demandsOn,
	factsOf,
	requesterOf,
	storedFacts,
	type ApprovalRow,
} from '../../records/approvals/row';
import type { CountedVote } from '../../records/approvals/transitions';
import { standingVoters } from '../../records/approvers';
import { liveClaims, type Claim } from '../../records/subscriptions';
import { decide, decideWithoutFacts, type Checked } from '../actions/decide';
import { withKnownValues, withRoom } from '../actions/gather';
import { withNoRecords, type Known } from '../actions/whatIsKnown';
import { factsIn, lookUp, type LookedUp } from '../actions/lookUp';
import { readRequest, requestFor, type ActionRequest } from '../actions/read';
import { findRepeat, readPastFor } from '../actions/repeats';
import { destinationOf, onlyReads, unusedFields } from '../actions/routeRegistry';
import type { Gateway } from '../gateway';

/** A waiting request, or an edit of it, as a request that asks nobody. */
export function asRequest(
	gateway: Gateway,
	approval: ApprovalRow,
	action = approvedAction(approval),
): ActionRequest {
	const followUp = { on_approval: approval.on_approval ?? undefined };
	return requestFor(gateway, requesterOf(approval), action, { asks: 'never', followUp });
}

/** What is known of a waiting request, or of an edit of it, supposing that it is approved. */
export function ifApproved(
	gateway: Gateway,
	approval: ApprovalRow,
	action: HermesAction,
	claims: Claim[],
	facts: Known['facts'],
): Known {
	const request = asRequest(gateway, approval, action);
	return { ...withNoRecords(gateway, request, claims, facts), assumesYesTo: approval };
}

/** Throws if the action would be refused. A missing setting is no reason to refuse a vote. */
function check(gateway: Gateway, known: Known): Checked & { unseen?: Hold } {
	const decision = decide(gateway, known);
	if (decision.kind === 'ask') return { ...decision.checked, unseen: decision.hold };
	if ('checked' in decision && decision.checked) return decision.checked;
	throw 'error' in decision ? decision.error : new Error('A vote was taken for a repeat.');
}

/** The workflow performs a review, so the vote is the last chance to count it or to catch a repeat. */
async function withHistory(tx: Transaction, gateway: Gateway, known: Known): Promise<Known> {
	const { request, content } = known;
	const rules = onlyReads(gateway, content.action) ? [] : repeatRulesFor(gateway, content.action);
	const repeat =
		rules.length > 0
			? await findRepeat(tx, gateway, request, content, rules, known.assumesYesTo)
			: undefined;
	return withRoom(tx, gateway, { ...known, repeat });
}

/** A yes goes by the facts that the approver saw, unless those would refuse it: they may have changed. */
async function asShown(
	reader: Reader,
	gateway: Gateway,
	approval: ApprovalRow,
	data: JsonObject | undefined,
): Promise<{ known: Known; isEdit: boolean; needsFreshFacts: boolean }> {
	const current = approvedAction(approval);
	const source: [unknown, unknown] = [{ ...current, data }, current.context];
	const action = data
		? {
				...(await readRequest(reader, gateway, requesterOf(approval), source)).content.action,
				tool: current.tool,
				repeat_same: current.repeat_same,
			}
		: current;
	const known = await withKnownValues(
		reader,
		gateway,
		ifApproved(gateway, approval, action, await liveClaims(reader), factsOf(approval)),
	);
	const isEdit = known.content.fingerprint !== fingerprintOf(current);
	const isRefused = (): boolean => !(decide(gateway, known) as { checked?: Checked }).checked;
	// A review needs fresh facts now: the workflow acts on this yes, and the gateway never checks again.
	const needsFreshFacts = isEdit || approval.on_approval === 'report' || isRefused();
	return { known, isEdit, needsFreshFacts };
}

/** The yes to a review is checked for repeats, so its rules must have read the past. */
export async function readPastForVote(gateway: Gateway, approval: ApprovalRow): Promise<void> {
	if (approval.counts_to_limits) await readPastFor(gateway, asRequest(gateway, approval));
}

/** The lookups that a yes needs. They come before its transaction, which may not wait for them. */
export async function lookUpForVote(
	gateway: Gateway,
	approval: ApprovalRow,
	data: JsonObject | undefined,
): Promise<LookedUp | undefined> {
	if (lookupsFor(gateway.config.policy, approval.route).length === 0) return undefined;
	const { known, needsFreshFacts } = await asShown(gateway.db, gateway, approval, data);
	if (!needsFreshFacts || decideWithoutFacts(gateway, known)) return undefined;
	return lookUp(gateway, known.request.caller, known.content);
}

/**
 * Works out what one person's yes does to a request, and writes nothing. The action passes every
 * check again, and an edit starts the count of approvals again.
 */
export async function countVote(
	tx: Transaction,
	gateway: Gateway,
	approval: ApprovalRow,
	name: string,
	{ data, seen }: { data?: JsonObject; seen?: string },
	lookedUp: LookedUp | undefined,
): Promise<Omit<CountedVote, 'comment'> & { charges: Charge[]; unseen?: Hold }> {
	if (seen && seen !== fingerprintOf(approvedAction(approval))) {
		throw new HermesError(
			'ALREADY_DECIDED',
			'Someone has edited this since you saw it. Read it again.',
		);
	}
	const { known: shown, isEdit, needsFreshFacts } = await asShown(tx, gateway, approval, data);
	if (isEdit && !approval.editable) {
		throw new HermesError(
			'VALIDATION_ERROR',
			'This request can only be approved as it is, or rejected.',
		);
	}
	const earlier = isEdit ? [] : await standingVoters(tx, gateway, approval);
	if (includesName(earlier, name)) {
		throw new HermesError(
			'ALREADY_DECIDED',
			'You have already approved this. It needs someone else too.',
		);
	}
	const { content } = shown;
	// Only the caller of a tool can renew its facts, which it does before the call runs.
	const given = content.action.tool && factsOf(approval);
	const known = needsFreshFacts
		? await withKnownValues(tx, gateway, {
				...shown,
				facts: factsIn(gateway, content, lookedUp, given),
			})
		: shown;
	const isCounted = !!approval.counts_to_limits;
	// An edit that does not fit a limit would only fail later, with its approval spent.
	const needsRoom = isEdit && approval.on_approval !== 'report';
	const { verdict, prepared, charges, unseen } = check(
		gateway,
		isCounted
			? await withHistory(tx, gateway, known)
			: needsRoom
				? await withRoom(tx, gateway, known)
				: known,
	);
	const voters = [...earlier, name];
	const facts = storedFacts(gateway.redact(known.facts as Facts));
	const edit =
		content.fingerprint === approval.fingerprint
			? { edited_data: null, edited_facts: null, edited_content_key: null, edited_by: null }
			: {
					edited_data: JSON.stringify(content.action.data),
					edited_facts: facts,
					edited_content_key: content.contentKey,
					edited_by: isEdit ? name : approval.edited_by,
				};
	const isEnough = (row: ApprovalRow): boolean =>
		shortfalls(demandsOn(gateway, row), voters).length === 0;
	const isEnoughAsShown = isEnough({ ...approval, ...edit });
	// Fresh facts that call for more people are stored, so that every door asks for those people.
	const needsMore =
		isEnoughAsShown && !edit.edited_data && !isEnough({ ...approval, ...edit, facts });
	const { demands, rule, message } = verdict;
	return {
		voter: name,
		voters,
		...edit,
		facts: needsMore ? facts : approval.facts,
		destination: destinationOf(prepared) ?? approval.destination,
		unusedFields: unusedFields(prepared),
		rule: demands.length > 0 ? rule : approval.rule,
		// The message says which limits the yes lifts, so a plain yes must leave it as it was shown.
		message:
			isEdit && demands.length > 0 && rule !== approval.rule ? (message ?? null) : approval.message,
		isDeciding: !unseen && isEnoughAsShown && !needsMore,
		charges: isCounted ? charges : [],
		unseen,
	};
}
