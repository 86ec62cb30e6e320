import { setTimeout as sleep } from 'node:timers/promises';
import { fingerprintOf, routeOf, type HermesAction } from '../../../../core/action';
import { headerSafe } from '../../../../core/api';
import { splitRoute } from '../../../../core/catalog';
import { HermesError } from '../../../../core/error';
import { isObject, textOf, type Json } from '../../../../core/json';
import { isRead } from '../../../../core/routeSpec';
import { currentDate } from '../../platform/clock';
import { asRefusal, Interrupted, type Transaction } from '../../platform/database/database';
import { newId } from '../../platform/ids';
import type { Caller } from '../../policy/caller';
import { lookupData, lookupsFor, type Facts } from '../../policy/facts';
import { proposalOf, type Situation } from '../../policy/judge';
import type { Lookup } from '../../policy/schema';
import type { ExecutionOutcome } from '../../records/executions/row';
import type { Attempt, Prepared } from '../../services/service';
import type { Gateway } from '../gateway';
import { environmentRefusal, handlerFor, liveSpecs, tryToPrepare } from './routeRegistry';

export const LOOKUP_FAILED = 'LOOKUP_FAILED';

/** What has been looked up for one request. */
export type Research = {
	/** Inside a transaction, call it before the first write. Throws if a lookup failed. */
	factsFor(caller: Caller, action: HermesAction): Facts;
	/** Starts no lookup. */
	foundFor(action: HermesAction): Facts | undefined;
};

class FactsNeeded extends Interrupted {
	constructor(
		readonly caller: Caller,
		readonly action: HermesAction,
	) {
		super();
	}
}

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
): Promise<Json | undefined> {
	const data = lookupData(lookup, proposalOf(gateway, situation));
	if (!data) return null;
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
	if (specs.some((spec) => spec.validate(data, 'data').length > 0)) return null;
	const handler = await handlerFor(gateway.db, gateway, situation.caller, lookup.route);
	const prepared = tryToPrepare(handler, read);
	if (environmentRefusal(situation.caller, read, handler, prepared))
		throw lookupFailed(lookup, `${lookup.route} is kept to another environment`);
	if (prepared instanceof HermesError) {
		if (prepared.code === 'SERVICE_NOT_CONFIGURED')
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
	return gateway.redact(factIn(lookup, prepared, outcome));
}

/** Each lookup starts as soon as those that it uses have answered. */
async function lookUp(gateway: Gateway, caller: Caller, action: HermesAction): Promise<Facts> {
	const answers = new Map<string, Promise<Json | undefined>>();
	const gather = async (names: string[]): Promise<Facts> => {
		const entries = await Promise.all(names.map(async (name) => [name, await answers.get(name)]));
		return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Facts;
	};
	for (const lookup of lookupsFor(gateway.config.policy, routeOf(action))) {
		const answer = gather(lookup.needs).then((facts) =>
			runLookup(gateway, lookup, { caller, action, facts, now: currentDate() }),
		);
		answers.set(lookup.name, answer);
	}
	return gather([...answers.keys()]);
}

/**
 * Only a transaction can tell which action would run, or that none will, and no transaction may wait
 * for a lookup. So `work` is stopped where it needs facts, and run again once they are here.
 */
export async function withResearch<T>(
	gateway: Gateway,
	work: (research: Research) => Promise<T>,
): Promise<T> {
	const found = new Map<string, { lookups: Lookup[]; facts: Facts | HermesError }>();
	const answerFor = (action: HermesAction): Facts | HermesError | undefined => {
		const { policy } = gateway.config;
		if (lookupsFor(policy, routeOf(action)).length === 0) return {};
		const answer = found.get(fingerprintOf(action));
		// The config may have been reloaded meanwhile.
		return answer?.lookups === policy.lookups ? answer.facts : undefined;
	};
	const research: Research = {
		factsFor(caller, action) {
			const answer = answerFor(action) ?? new FactsNeeded(caller, action);
			if (answer instanceof Error) throw answer;
			return answer;
		},
		foundFor(action) {
			const answer = answerFor(action);
			return answer instanceof Error ? undefined : answer;
		},
	};
	for (;;) {
		try {
			return await work(research);
		} catch (error) {
			if (!(error instanceof FactsNeeded)) throw error;
			const { lookups } = gateway.config.policy;
			const facts = await lookUp(gateway, error.caller, error.action).catch(asRefusal);
			found.set(fingerprintOf(error.action), { lookups, facts });
		}
	}
}

export function researchedTransaction<T>(
	gateway: Gateway,
	work: (tx: Transaction, research: Research) => Promise<T>,
): Promise<T> {
	return withResearch(gateway, (research) => gateway.db.transaction((tx) => work(tx, research)));
}
