// What would be left behind if a person were removed, or signed out.
import { foldName } from '../../../../core/action';
import type { JsonObject } from '../../../../core/json';
import { counts } from '../../policy/quorum';
import type { Rule } from '../../policy/schema';
import { inParts, listWaiting } from '../../records/approvals/lists';
import { approvedAction, demandsOn } from '../../records/approvals/row';
import { listLiveTokens } from '../../records/approverTokens';
import { listMailboxes, readApprovers } from '../../records/approvers';
import { listPeople } from '../../records/people';
import type { Gateway } from '../gateway';
import { followConsole } from '../policy/consolePolicy';
import { checkOtherAdmin } from './people';

const MOST_NAMED = 20;

type Stranded = {
	rules: Array<{ name: string; needs: number; left: string[] }>;
	/** The first few of `waiting`. */
	requests: Array<{ id: string; route: string; data?: JsonObject }>;
	waiting: number;
};

/** The rules and waiting requests that count on the person, and would have too few others. Throws for the last admin. */
export async function strandedWithout(
	gateway: Gateway,
	actor: string,
	name: string,
): Promise<Stranded> {
	const { db } = gateway;
	await db.transaction((tx) => checkOtherAdmin(tx, actor, name));
	await followConsole(gateway);
	const others = [...(await readApprovers(db, gateway)).current].filter(
		(one) => one !== foldName(name),
	);
	const leftFor = (rule: Rule): string[] => others.filter((one) => counts(rule, one));
	const isStranded = (rule: Rule): boolean =>
		rule.effect === 'ask' && counts(rule, name) && leftFor(rule).length < (rule.quorum ?? 1);
	const rules = gateway.config.policy.rules
		.filter(isStranded)
		.map((rule) => ({ name: rule.name, needs: rule.quorum ?? 1, left: leftFor(rule) }));
	const stranded: Stranded = { rules, requests: [], waiting: 0 };
	for await (const rows of inParts(
		db,
		(await listWaiting(db)).map(({ id }) => id),
	))
		for (const row of rows)
			if (demandsOn(gateway, row).some(isStranded) && stranded.waiting++ < MOST_NAMED)
				stranded.requests.push({ id: row.id, route: row.route, data: approvedAction(row).data });
	return stranded;
}

/** Whether no other admin is signed in, and no admin can ask for a link by email. */
export async function isOnlyWayIn(gateway: Gateway, admin: string): Promise<boolean> {
	const { db, config } = gateway;
	const signedIn = (await listLiveTokens(db))
		.filter(({ kind, name }) => kind === 'session' && foldName(name) !== foldName(admin))
		.map(({ name }) => name);
	const mailed = config.email
		? (await listMailboxes(db, gateway)).map(({ approver }) => approver)
		: [];
	const able = [...signedIn, ...mailed].map(foldName);
	return !(await listPeople(db)).some(({ id, is_admin }) => is_admin && able.includes(id));
}
