import { setTimeout as sleep } from 'node:timers/promises';
import type { HermesAction } from '../../../../core/action';
import { headerSafe } from '../../../../core/api';
import { splitRoute } from '../../../../core/catalog';
import { HermesError } from '../../../../core/error';
import { isObject, textOf, type Json, type JsonObject } from '../../../../core/json';
import { CUSTOM_API_ROUTE, isRead, isReadOnly } from '../../../../core/routeSpec';
import { currentDate } from '../../platform/clock';
import { asRefusal } from '../../platform/database/database';
import { newId } from '../../platform/ids';
import type { Caller } from '../../policy/caller';
import type { Content } from '../../policy/content';
import { lookupData, lookupsFor, type Facts } from '../../policy/facts';
import { proposalOf, schemasOf, type Situation } from '../../policy/judge';
import type { Lookup } from '../../policy/schema';
import type { ExecutionOutcome } from '../../records/executions/row';
import type { Turn } from '../../records/turns';
import type { Attempt, Prepared } from '../../services/service';
import type { Gateway } from '../gateway';
import {
	environmentRefusal,
	handlerFor,
	liveSpecs,
	NOT_CONFIGURED,
	prepare,
} from './routeRegistry';
import { awaitTurn, recordOf } from './turns';

export const LOOKUP_FAILED = 'LOOKUP_FAILED';

/** The facts about one action, or why they could not be had, and the lookups that gave them. */
export type LookedUp = {
	contentKey: string;
	lookups: Lookup[];
	facts: Facts | HermesError;
	turns: Turn[];
};

/** Without the answer, which may be about someone else's record. */
function lookupFailed({ name }: Lookup, cause: string): HermesError {
	const message = `The gateway could not look up "${name}" (${cause}), so nothing ran. Send the action again shortly.`;
	return new HermesError(LOOKUP_FAILED, message, { lookup: name, cause, retry_after: 1 });
}

/** A read has no record, since nothing is lost if it is cut short or made twice. */
function attemptToRead({ db, settings }: Gateway, caller: Caller, action: HermesAction): Attempt {
	const id = newId('lkp');
	const pass = async (): Promise<void> => undefined;
	return {
		db,
		settings,
		lease: {
			confirm: pass,
			end: pass,
			whileHeld: () => Promise.reject(new Error('A lookup may not write.')),
		},
		executionId: id,
		requester: caller.name,
		correlationId: headerSafe(action.correlation_id ?? id),
		retryWithinMs: 1500,
		notes: {},
		saveNotes: pass,
		checkMayResend: pass,
	};
}

/** Gives undefined for a record that does not exist. */
function factIn(
	lookup: Lookup,
	{ isApiCall }: Prepared,
	{ result, error }: ExecutionOutcome,
): Json | undefined {
	const status = error ? error.details.service_status : isObject(result) && result.status;
	if (isApiCall && status === 404) return undefined;
	if (error)
		throw lookupFailed(
			lookup,
			status ? `HTTP ${status}` : textOf(error.details.cause) || error.code,
		);
	return (isApiCall && isObject(result) ? result.body : result) ?? null;
}

async function runLookup(
	gateway: Gateway,
	lookup: Lookup,
	situation: Situation,
	data: JsonObject,
): Promise<Json | undefined> {
	const read = { action: lookup.route, ...splitRoute(lookup.route), data };
	const specs = await liveSpecs(gateway.db, gateway, situation.caller, lookup.route);
	if (
		specs.length > 0 &&
		!isRead(
			read,
			specs.map(({ schema }) => schema),
		)
	)
		throw lookupFailed(lookup, `${lookup.route} is not read-only`);
	const [write] =
		[...gateway.handlers].find(
			([route, { isReachedBy }]) =>
				lookup.route === CUSTOM_API_ROUTE &&
				isReachedBy?.(data) &&
				!isReadOnly(schemasOf(gateway, route)),
		) ?? [];
	if (write) throw lookupFailed(lookup, `${write} is not read-only`);
	if (specs.some((spec) => spec.validate(data, 'data').length > 0)) return null;
	const handler = await handlerFor(gateway.db, gateway, situation.caller, lookup.route);
	const prepared = prepare(handler, read);
	if (environmentRefusal(situation.caller, read, handler, prepared))
		throw lookupFailed(lookup, `${lookup.route} is kept to another environment`);
	if (prepared instanceof HermesError) {
		if (prepared.code === NOT_CONFIGURED)
			throw lookupFailed(lookup, `${lookup.route} is not set up`);
		// No retry will make this data fit.
		return null;
	}
	const timer = new AbortController();
	const outcome = await Promise.race([
		prepared.perform(attemptToRead(gateway, situation.caller, situation.action)),
		sleep(lookup.timeout, undefined, { signal: timer.signal }),
	]).finally(() => timer.abort());
	if (!outcome) throw lookupFailed(lookup, 'no answer in time');
	return factIn(lookup, prepared, outcome);
}

/** The records that an action's lookups name without the answer of another. */
export function firstRecords(
	{ config }: Gateway,
	caller: Caller,
	{ action, form, route }: Content,
): string[] {
	const proposal = proposalOf({ caller, action, form, facts: {}, now: currentDate() });
	return lookupsFor(config.policy, route).flatMap((lookup) => {
		const data = lookup.needs.length === 0 && lookupData(lookup, proposal);
		return data ? recordOf(lookup.route, data) : [];
	});
}

/**
 * Each lookup starts as soon as those that it uses have answered. For an action that is about to
 * write, `deadline` is how long a lookup may wait for its turn on the record.
 */
export async function lookUp(
	gateway: Gateway,
	caller: Caller,
	content: Content,
	deadline?: number,
): Promise<LookedUp> {
	const { policy } = gateway.config;
	const { action, form, route, contentKey } = content;
	const answers = new Map<string, Promise<Json | undefined>>();
	const answersOf = async (names: string[]): Promise<Facts> => {
		const entries = await Promise.all(names.map(async (name) => [name, await answers.get(name)]));
		return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Facts;
	};
	const turns: Turn[] = [];
	async function answerTo(lookup: Lookup): Promise<Json | undefined> {
		const facts = await answersOf(lookup.needs);
		const situation = { caller, action, form, facts, now: currentDate() };
		const data = lookupData(lookup, proposalOf(situation));
		if (!data) return null;
		if (deadline) {
			const turn = await awaitTurn(gateway.db, recordOf(lookup.route, data), deadline);
			if (!turn) throw lookupFailed(lookup, 'other actions on that record are still running');
			turns.push(turn);
		}
		return runLookup(gateway, lookup, situation, data);
	}
	for (const lookup of lookupsFor(policy, route)) answers.set(lookup.name, answerTo(lookup));
	const facts = await answersOf([...answers.keys()]).catch(asRefusal);
	const wasReloaded = policy.lookups !== gateway.config.policy.lookups;
	return wasReloaded
		? lookUp(gateway, caller, content, deadline)
		: {
				contentKey,
				lookups: policy.lookups,
				facts,
				turns: facts instanceof HermesError ? [] : turns,
			};
}

/**
 * Facts about another action, or from another config's lookups, must not pass for this action's.
 * Nor may one that the caller gives pass for the answer to a lookup of the same name.
 */
export function factsIn(
	{ config: { policy } }: Gateway,
	{ route, contentKey }: Content,
	lookedUp: LookedUp | undefined,
	given: Facts = {},
): Facts | HermesError {
	const lookups = lookupsFor(policy, route);
	if (lookups.length === 0) return given;
	if (lookedUp?.contentKey !== contentKey || lookedUp.lookups !== policy.lookups)
		return lookupFailed(lookups[0], 'the request changed meanwhile');
	if (lookedUp.facts instanceof HermesError) return lookedUp.facts;
	const others = Object.entries(given).filter(([name]) =>
		lookups.every((one) => one.name !== name),
	);
	return { ...Object.fromEntries(others), ...lookedUp.facts };
}
