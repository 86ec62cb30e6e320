import { fingerprintOf } from '../../../../core/action';
import { headerSafe } from '../../../../core/api';
import { HermesError } from '../../../../core/error';
import type { MayLock, Reader } from '../../platform/database/database';
import { contentOf, type Content } from '../../policy/content';
import { knownIndexesFor } from '../../policy/indexes';
import { proposalOf, type Hold } from '../../policy/judge';
import { chargesFor } from '../../policy/limits';
import { repeatRulesFor, requestedRepeatRule } from '../../policy/repeats';
import { whyHeld } from '../../records/approvals/present';
import {
	findApproval,
	findApprovalByKey,
	findApprovalFor,
	isOutOfTurn,
} from '../../records/approvals/read';
import { approvedAction, statusOf, type ApprovalRow } from '../../records/approvals/row';
import { findExecution, findExecutionByKey } from '../../records/executions/read';
import type { ExecutionRow } from '../../records/executions/row';
import { contextHashOf } from '../../records/idempotency';
import { readKnown } from '../../records/knownValues';
import { readRoom } from '../../records/limitUsage';
import { isPaused } from '../../records/pauses';
import { liveClaims } from '../../records/subscriptions';
import type { Configured, Gateway } from '../gateway';
import { factsIn, type LookedUp } from './lookUp';
import type { ActionRequest } from './read';
import { findRepeat, lockRepeats, type Repeat } from './repeats';
import { onlyReads } from './routeRegistry';
import { contentFor, situationIn, withNoRecords, type Known } from './whatIsKnown';

/** With `at`, as they were known at that time. */
export async function withKnownValues(
	reader: Reader,
	{ config }: Configured,
	known: Known,
	at?: number,
): Promise<Known> {
	const {
		content: { route },
		facts,
	} = known;
	const fields = knownIndexesFor(config.policy, route).map(({ fields: [field, per] }) => ({
		field,
		per,
	}));
	if (fields.length === 0 || facts instanceof HermesError) return known;
	const { subject } = proposalOf(situationIn(known, facts));
	return { ...known, knownValues: await readKnown(reader, route, subject, fields, at) };
}

type Found = { found?: ApprovalRow; spent?: ApprovalRow; misnamed?: Hold };

/** The approval that the request names, or why that does not count for it. */
async function findNamedApproval(
	reader: Reader,
	{ caller, content: { action, fingerprint } }: ActionRequest,
): Promise<Found> {
	const found = action.approval_id && (await findApproval(reader, headerSafe(action.approval_id)));
	// The workflow carries out what it had reviewed, so running it here would be the second time.
	const covers =
		found &&
		found.requester === caller.name &&
		!(found.on_approval === 'report' && found.status === 'approved') &&
		[found.fingerprint, fingerprintOf(approvedAction(found))].includes(fingerprint);
	if (!covers) return { misnamed: { rule: 'approval_id: no such approval covers this action' } };
	if (found.context_hash === contextHashOf(action)) return { found };
	const message = 'The approval that it names was asked for under another context.';
	return { misnamed: { rule: 'context: changed', message } };
}

export async function findEarlier(
	reader: Reader,
	request: ActionRequest,
): Promise<ExecutionRow | undefined> {
	const { caller, key, asks, followUp } = request;
	// Approvals and executions each have their own keys, so one key can ask and then run.
	if (asks === 'always' && followUp.on_approval !== 'execute') return undefined;
	const keyed = await findExecutionByKey(reader, caller, key);
	if (keyed || asks === 'always' || !request.content.action.approval_id) return keyed;
	const { found } = await findNamedApproval(reader, request);
	return found?.execution_id ? findExecution(reader, found.execution_id) : undefined;
}

/** After a certain failure an action may be tried again, unless an approver had edited it into another. */
async function findAnswer(reader: Reader, spent: ApprovalRow): Promise<ExecutionRow | undefined> {
	const execution = await findExecution(reader, spent.execution_id ?? '');
	return execution?.status === 'failed' && !spent.edited_data ? undefined : execution;
}

/** In a transaction, no other action can take the room until it ends. */
export async function withRoom(reader: MayLock, gateway: Gateway, known: Known): Promise<Known> {
	if (known.facts instanceof HermesError) return known;
	const charges = chargesFor(gateway, situationIn(known, known.facts));
	const room = charges instanceof HermesError ? charges : await readRoom(reader, charges);
	return { ...known, room };
}

/** The request with the stored action in place of its own, as an approver may have edited it. */
function approvedContent(gateway: Gateway, { action }: Content, approval: ApprovalRow): Content {
	const { idempotency_key, correlation_id, approval_status, tool } = action;
	const stored = approvedAction(approval);
	return contentOf(gateway, { ...stored, idempotency_key, correlation_id, approval_status, tool });
}

/** The request that waits for the very same action in another spelling, if this one can share it. */
async function findRespelt(
	reader: Reader,
	{ followUp }: ActionRequest,
	repeat?: Repeat,
): Promise<ApprovalRow | undefined> {
	const { match, rule } = repeat ?? {};
	if (!match?.is_same || match.status !== 'waiting' || rule?.same.length) return undefined;
	const approval = await findApproval(reader, match.id);
	return [approval?.on_approval, followUp.on_approval].includes('report') ? undefined : approval;
}

/** Reads what the database holds on a request. It writes nothing and calls nobody. */
export async function gather(
	reader: MayLock,
	gateway: Gateway,
	given: ActionRequest,
	lookedUp?: LookedUp,
	shared?: ApprovalRow,
): Promise<Known> {
	const read =
		given.handlers === gateway.handlers ? given.content : contentOf(gateway, given.content.action);
	// Seldom needed this early. One reading serves throughout, so that what is judged is what is sent.
	const earlyClaims = read.whole && (await liveClaims(reader));
	const request = { ...given, content: contentFor(gateway, given, earlyClaims ?? [], read) };
	const { caller, key, asks, followUp, repeatDefault } = request;
	const isReview = followUp.on_approval === 'report';
	const followsPolicy = !isReview || !!followUp.review;
	const rules = !followsPolicy
		? []
		: repeatRulesFor(gateway, request.content.action, repeatDefault);
	if (rules.length > 0) await lockRepeats(reader, request, request.content, rules);
	// Together, for one round trip.
	const [earlier, keyed, { found, misnamed, spent }, claims, paused] = await Promise.all([
		findEarlier(reader, request),
		asks === 'never' ? undefined : findApprovalByKey(reader, caller, key),
		asks !== 'always' && request.content.action.approval_id
			? findNamedApproval(reader, request)
			: findApprovalFor(reader, caller, request.content, asks === 'always').then(
					(row): Found =>
						row?.execution_id && !shared ? { spent: row } : { found: shared ?? row },
				),
		earlyClaims ?? liveClaims(reader),
		isPaused(reader),
	]);
	const status = found && statusOf(found);
	// The action cannot run now, so this is a request for approval like any other.
	if (asks === 'if_held' && (misnamed || status === 'pending') && !earlier)
		return gather(reader, gateway, { ...given, asks: 'always' }, lookedUp, shared);

	const approval = found && (status === 'pending' ? found : (whyHeld(gateway, found) ?? found));
	const granted = asks !== 'always' && status === 'approved' ? found : undefined;
	const content = granted
		? contentFor(gateway, request, claims, approvedContent(gateway, request.content, granted))
		: request.content;
	const known = withNoRecords(
		gateway,
		request,
		claims,
		factsIn(gateway, content, lookedUp, request.facts),
	);
	const writes = (): boolean => !onlyReads(gateway, content.action, known.claim);
	// What was asked for with the approval holds too, whichever node now comes to run it.
	if (granted && content.action.repeat_same) rules.push(...requestedRepeatRule(content.action));
	const mayRepeat = rules.length > 0 && writes();
	const repeat = mayRepeat
		? await findRepeat(reader, gateway, request, content, rules, found)
		: undefined;
	const respelt = await findRespelt(reader, request, repeat);
	if (respelt && !shared && !misnamed) return gather(reader, gateway, given, lookedUp, respelt);
	// With no key to go by, even a read is put to a person only once.
	const sharesApproval = asks !== 'always' || (!isReview && (mayRepeat || repeatDefault));
	const withRecords: Known = {
		earlier,
		keyed,
		misnamed,
		approval: sharesApproval ? approval : undefined,
		repeat,
		isOutOfTurn: granted && (await isOutOfTurn(reader, granted)),
		answered:
			spent && (spent.edited_data || writes()) ? await findAnswer(reader, spent) : undefined,
		isPaused: paused,
		turns: [...(request.turns ?? []), ...(lookedUp?.turns ?? [])],
		...known,
		content,
	};
	const withValues = await withKnownValues(reader, gateway, withRecords);
	return followsPolicy ? withRoom(reader, gateway, withValues) : withValues;
}
