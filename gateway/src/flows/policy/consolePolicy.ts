import { foldName } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { canonicalJson, fieldsOf, type JsonObject } from '../../../../core/json';
import { now } from '../../platform/clock';
import type { Reader } from '../../platform/database/database';
import { newId } from '../../platform/ids';
import { indexesOfPolicy } from '../../policy/indexes';
import { channelsNotSetUp } from '../../policy/notices';
import {
	entriesOf,
	ENTRY_SCHEMAS,
	peopleIn,
	type Entry,
	type GatewayPolicy,
	type Groups,
	type Limit,
	type Repeats,
	type Rule,
} from '../../policy/schema';
import { listPageHosts } from '../../records/callbackHosts';
import {
	findConsoleRule,
	listConsoleRules,
	storeConsoleRule,
	versionOf,
	versionOfAll,
	type ConsoleRule,
} from '../../records/consoleRules';
import { groupsOf, listPeople, type Person } from '../../records/people';
import type { Config, Gateway } from '../gateway';
import { countAroundChange, countPast } from './countPast';
import { readPast } from './readPast';

export const MOST_IN_FORCE = 200;

type Written = Pick<ConsoleRule, 'id' | 'kind' | 'definition' | 'in_force'> & Partial<ConsoleRule>;

/** `seen` is the version that its author started from. */
export type PolicyChange = Written & { seen?: string };

export function entryIn(policy: GatewayPolicy, id: string): Entry | undefined {
	return entriesOf(policy).find(({ consoleId }) => consoleId === id);
}

function compiled({ id, kind, definition, account, changed_at }: Written): Entry {
	const { data, error } = ENTRY_SCHEMAS[kind].safeParse(JSON.parse(definition));
	if (data) return { ...data, consoleId: id, account: account ?? id, changedAt: changed_at };
	throw new HermesError(
		'VALIDATION_ERROR',
		`${error.issues.map(({ path, message }) => `${path.join('.') || kind} ${message}`).join('; ')}.`,
	);
}

/** A group in the file is as the file says. The page's groups count only for the page's rules. */
export function groupsWith(file: Groups, people: Person[]): Groups {
	const added = new Map<string, string[]>();
	for (const person of people)
		for (const group of groupsOf(person))
			added.set(group, [...(added.get(group) ?? []), person.id]);
	return new Map([...added, ...file]);
}

/** The file's policy, with what is in force of `stored`. Whatever it had from the Rules page before is dropped. */
function withConsoleRules(
	policy: GatewayPolicy,
	stored: Written[],
	people: Person[],
): GatewayPolicy {
	const groups = groupsWith(policy.groups, people);
	const inForce = (kind: ConsoleRule['kind']): Entry[] =>
		stored.filter((one) => one.in_force && one.kind === kind).map(compiled);
	const rules = (inForce('rule') as Rule[]).map((rule) => ({
		...rule,
		approvers: rule.approvers && peopleIn(rule.approvers, groups),
		escalate: rule.escalate && { ...rule.escalate, to: peopleIn(rule.escalate.to, groups) },
	}));
	return {
		...policy,
		rules: [...policy.rules.filter(({ consoleId }) => !consoleId), ...rules],
		limits: [
			...policy.limits.filter(({ consoleId }) => !consoleId),
			...(inForce('limit') as Limit[]),
		],
		repeats: [
			...policy.repeats.filter(({ consoleId }) => !consoleId),
			...(inForce('repeat') as Repeats[]),
		],
	};
}

const followed = new WeakMap<Config, string>();

/** Puts what has been changed on the Rules and People pages in force, whichever replica served them. */
export async function followConsole(gateway: Gateway): Promise<void> {
	const [stored, people] = [await listConsoleRules(gateway.db), await listPeople(gateway.db)];
	const pageHosts = (await listPageHosts(gateway.db)).map(({ host }) => host);
	const version = JSON.stringify([
		stored,
		pageHosts,
		people.map(({ id, group_names }) => [id, group_names]),
	]);
	if (followed.get(gateway.config) === version) return;
	gateway.config = {
		...gateway.config,
		pageHosts,
		policy: withConsoleRules(gateway.config.policy, stored, people),
	};
	followed.set(gateway.config, version);
}

const isMade = (change: PolicyChange, stored?: ConsoleRule): boolean =>
	stored?.in_force === change.in_force && stored.definition === change.definition;

/** Throws if the change would undo another admin's, which its author has not seen. */
function checkSeen(change: PolicyChange, stored?: ConsoleRule): void {
	if (!stored || isMade(change, stored)) return;
	const isEdit = change.definition !== stored.definition;
	const hasSeen = change.seen ? change.seen === versionOf(stored.definition) : !isEdit;
	if (hasSeen && (stored.in_force || !isEdit)) return;
	const what = stored.in_force ? 'changed' : 'removed';
	throw new HermesError(
		'CONFLICT',
		`${stored.changed_by} ${what} this ${stored.kind} in the meantime, so your change has not been saved.`,
	);
}

/** The policy as it would be after the changes. Throws if that cannot be. */
export async function policyAfter(
	reader: Reader,
	{ config }: Gateway,
	changes: PolicyChange[],
): Promise<GatewayPolicy> {
	const stored = await listConsoleRules(reader);
	for (const change of changes)
		checkSeen(
			change,
			stored.find(({ id }) => id === change.id),
		);
	const others = stored.filter(({ id }) => !changes.some((change) => change.id === id));
	const policy = withConsoleRules(config.policy, [...others, ...changes], await listPeople(reader));
	const all = entriesOf(policy);
	const refuse = (message: string): HermesError => new HermesError('VALIDATION_ERROR', message);
	for (const added of changes.flatMap(({ id }) => entryIn(policy, id) ?? []) as Rule[]) {
		const namesake = all.find(
			(other) => other !== added && foldName(other.name ?? '') === foldName(added.name),
		);
		if (namesake)
			throw refuse(
				`There is a rule or limit named "${added.name}" already${namesake.consoleId ? '' : ', in the config file'}.`,
			);
		if (added.approvers && (added.quorum ?? 1) > added.approvers.length)
			throw refuse(`"${added.name}" asks for more approvals than it has approvers.`);
		const [channel] = channelsNotSetUp(config, [added]);
		if (channel)
			throw refuse(
				`"${added.name}" sends its notice by ${channel}, which is not set up on this gateway, so nobody would be told.`,
			);
		if (all.filter(({ consoleId }) => consoleId).length > MOST_IN_FORCE)
			throw refuse(`The Rules page holds at most ${MOST_IN_FORCE} rules and limits.`);
	}
	return policy;
}

function countedBy({ definition }: Written): string {
	const { route, conditions, when, sum, by } = JSON.parse(definition) as JsonObject;
	return canonicalJson({ route, conditions, when, by, of: fieldsOf(sum).of });
}

/**
 * Counts the past for a limit before it is in force, and gives its account. One that counts something
 * else than before gets a new account, which no replica that still has the old limit will charge.
 */
async function openAccount(gateway: Gateway, change: PolicyChange): Promise<string | null> {
	const stored = await findConsoleRule(gateway.db, change.id);
	if (change.kind !== 'limit' || !change.in_force) return stored?.account ?? null;
	const countsSame = !stored || countedBy(stored) === countedBy(change);
	const account = countsSame ? (stored?.account ?? null) : newId('rul');
	const limit = compiled({ ...change, account }) as Limit;
	const isCounted = stored?.in_force && countsSame && limit.per <= (compiled(stored) as Limit).per;
	if (!isCounted) await countPast(gateway, limit);
	return account;
}

/**
 * Makes all of the changes or none. One that has been made already is made no second time. `seenAll`
 * is the version of the whole page, for changes that were worked out from all of it.
 */
export async function changePolicy(
	gateway: Gateway,
	author: string,
	changes: PolicyChange[],
	seenAll?: string,
): Promise<void> {
	// First, so that the past is not read for a change that will be refused.
	const policy = await policyAfter(gateway.db, gateway, changes);
	for (const index of indexesOfPolicy({ ...gateway.config, policy }))
		await readPast(gateway, index);
	const accounts = new Map<string, string | null>();
	for (const change of changes) accounts.set(change.id, await openAccount(gateway, change));
	await gateway.db.transaction(async (tx) => {
		await tx.lock('console rules');
		const all = await listConsoleRules(tx);
		const storedAs = (id: string): ConsoleRule | undefined => all.find((one) => one.id === id);
		const open = changes.filter((change) => !isMade(change, storedAs(change.id)));
		if (open.length === 0) return;
		if (seenAll && seenAll !== versionOfAll(all))
			throw new HermesError('CONFLICT', 'The rules were changed in the meantime.');
		await policyAfter(tx, gateway, open);
		for (const { id, kind, definition, in_force } of open) {
			const stored = storedAs(id);
			const previous = stored && stored.definition !== definition ? stored.definition : null;
			const rule = { id, kind, definition, previous, account: accounts.get(id) ?? null, in_force };
			await storeConsoleRule(tx, { ...rule, changed_by: author, changed_at: now() });
		}
	});
	await followConsole(gateway);
	const entries = changes.flatMap(({ id }) => entryIn(gateway.config.policy, id) ?? []);
	await Promise.all(entries.map((entry) => 'per' in entry && countAroundChange(gateway, entry)));
}
