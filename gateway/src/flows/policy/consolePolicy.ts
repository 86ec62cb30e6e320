import { foldName } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { now } from '../../platform/clock';
import type { Reader } from '../../platform/database/database';
import {
	limitSchema,
	peopleIn,
	ruleSchema,
	type GatewayPolicy,
	type Groups,
	type Limit,
	type Rule,
} from '../../policy/schema';
import { listConsoleRules, storeConsoleRule, type ConsoleRule } from '../../records/consoleRules';
import { groupsOf, listPeople, type Person } from '../../records/people';
import type { Config, Gateway } from '../gateway';

const MOST_IN_FORCE = 200;

export type PolicyChange = Pick<ConsoleRule, 'id' | 'kind' | 'definition' | 'in_force'>;

function compiled({ id, kind, definition }: PolicyChange): Rule | Limit {
	const { data, error } = (kind === 'rule' ? ruleSchema : limitSchema).safeParse(
		JSON.parse(definition),
	);
	if (data) return { ...data, consoleId: id };
	throw new HermesError(
		'VALIDATION_ERROR',
		`${error.issues.map(({ path, message }) => `${path.join('.') || kind} ${message}`).join('; ')}.`,
	);
}

/** A group in the file is as the file says. The page's groups count only for the page's rules. */
function groupsWith(file: Groups, people: Person[]): Groups {
	const added = new Map<string, string[]>();
	for (const person of people)
		for (const group of groupsOf(person))
			added.set(group, [...(added.get(group) ?? []), person.id]);
	return new Map([...added, ...file]);
}

/** The file's policy, with what is in force of `stored`. Whatever it had from the console before is dropped. */
function withConsoleRules(
	policy: GatewayPolicy,
	stored: PolicyChange[],
	people: Person[],
): GatewayPolicy {
	const groups = groupsWith(policy.groups, people);
	const inForce = (kind: ConsoleRule['kind']): Array<Rule | Limit> =>
		stored.filter((one) => one.in_force && one.kind === kind).map(compiled);
	const rules = (inForce('rule') as Rule[]).map((rule) => ({
		...rule,
		approvers: rule.approvers && peopleIn(rule.approvers, groups),
	}));
	return {
		...policy,
		rules: [...policy.rules.filter(({ consoleId }) => !consoleId), ...rules],
		limits: [
			...policy.limits.filter(({ consoleId }) => !consoleId),
			...(inForce('limit') as Limit[]),
		],
	};
}

const followed = new WeakMap<Config, string>();

/** Puts what has been changed on the Rules and People pages in force, whichever replica served them. */
export async function followConsole(gateway: Gateway): Promise<void> {
	const [stored, people] = [await listConsoleRules(gateway.db), await listPeople(gateway.db)];
	const version = JSON.stringify([stored, people.map(({ id, group_names }) => [id, group_names])]);
	if (followed.get(gateway.config) === version) return;
	gateway.config = {
		...gateway.config,
		policy: withConsoleRules(gateway.config.policy, stored, people),
	};
	followed.set(gateway.config, version);
}

/** The policy as it would be after the change. Throws if that cannot be. */
export async function policyAfter(
	reader: Reader,
	{ config }: Gateway,
	change: PolicyChange,
): Promise<GatewayPolicy> {
	const others = (await listConsoleRules(reader)).filter(({ id }) => id !== change.id);
	const policy = withConsoleRules(config.policy, [...others, change], await listPeople(reader));
	const all = [...policy.rules, ...policy.limits];
	const added = all.find(({ consoleId }) => consoleId === change.id) as Rule | undefined;
	const refuse = (message: string): HermesError => new HermesError('VALIDATION_ERROR', message);
	if (!added) return policy;
	if (all.some((other) => other !== added && foldName(other.name) === foldName(added.name)))
		throw refuse(`There is a rule or limit named "${added.name}" already.`);
	if (added.approvers && (added.quorum ?? 1) > added.approvers.length)
		throw refuse('It asks for more approvals than it has approvers.');
	if (all.filter(({ consoleId }) => consoleId).length > MOST_IN_FORCE)
		throw refuse(`The console holds at most ${MOST_IN_FORCE} rules and limits.`);
	return policy;
}

/** A change that has been made already is made no second time. */
export async function changePolicy(
	gateway: Gateway,
	author: string,
	change: PolicyChange,
): Promise<void> {
	await gateway.db.transaction(async (tx) => {
		await tx.lock('console rules');
		const stored = (await listConsoleRules(tx)).find(({ id }) => id === change.id);
		if (stored?.in_force === change.in_force) return;
		const rule = {
			...(stored ?? change),
			in_force: change.in_force,
			changed_by: author,
			changed_at: now(),
		};
		await policyAfter(tx, gateway, rule);
		await storeConsoleRule(tx, rule);
	});
	await followConsole(gateway);
}
