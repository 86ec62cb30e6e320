import { foldName, includesName } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import type { Reader, Transaction } from '../../platform/database/database';
import { publicUrlOf } from '../../platform/settings';
import type { Caller } from '../../policy/caller';
import { findPartlyApproved } from '../../records/approvals/read';
import { votersOf } from '../../records/approvals/row';
import { withdrawVotesOf } from '../approvals/withdraw';
import { invite, issueLink, listLiveTokens, revokeTokensOf } from '../../records/approverTokens';
import { linkedApprovers, readApprovers } from '../../records/approvers';
import { COMMAND_LINE } from '../../records/audit/entries';
import { createKey, listApproverKeys, readKeys, revokeKeys } from '../../records/keys';
import {
	changePerson,
	findPerson,
	forgetPerson,
	listPeople,
	storePerson,
} from '../../records/people';
import { markApproverRemoved } from '../../records/removedApprovers';
import type { Gateway } from '../gateway';

const FIRST_ADMIN = 'admin';

export type Profile = { isAdmin: boolean; groups: string[]; email: string | null };

export function invitationUrl({ settings }: Gateway, token: string): string {
	return `${publicUrlOf(settings)}/inbox/invitations/${token}`;
}

/** Whether a link or an approver key with the name would open somebody's account. */
export async function isKnownPerson(gateway: Gateway, name: string): Promise<boolean> {
	const { current } = await readApprovers(gateway.db, gateway);
	return current.has(foldName(name)) || !!(await findPerson(gateway.db, name));
}

export function nameIsTaken(name: string, ifSamePerson: string): HermesError {
	const message = `There is already someone named "${name}", and this would give away their account and rights. For another person, choose another name. For the same person, ${ifSamePerson}.`;
	return new HermesError('BAD_REQUEST', message);
}

/** Gives the link. It takes nothing away from someone who is known already. */
export async function invitePerson(
	gateway: Gateway,
	actor: string,
	name: string,
	{ isAdmin, groups = [], email }: Partial<Profile>,
): Promise<string> {
	const changes = {
		...(isAdmin && { is_admin: 1 as const }),
		...(groups.length > 0 && { group_names: JSON.stringify(groups) }),
		...(email && { email }),
	};
	const token = await gateway.db.transaction(async (tx) => {
		if (Object.keys(changes).length > 0) await changePerson(tx, actor, name, changes);
		return invite(tx, name, actor);
	});
	return invitationUrl(gateway, token);
}

/** While there is no key and nobody else, gives an admin's link, which replaces that of an earlier start. */
export async function inviteFirstAdmin(gateway: Gateway): Promise<string | undefined> {
	const isEmpty = async (reader: Reader): Promise<boolean> =>
		(await readKeys(reader)).length === 0 &&
		linkedApprovers(gateway).length === 0 &&
		(await listPeople(reader)).every(({ id, seen_at }) => id === FIRST_ADMIN && !seen_at) &&
		(await listLiveTokens(reader)).every(
			({ name, kind }) => name === FIRST_ADMIN && kind === 'invitation',
		);
	if (!(await isEmpty(gateway.db))) return undefined;
	// Nobody has done anything yet, so the audit log starts with the sign-in.
	const token = await gateway.db.transaction(async (tx) => {
		await revokeTokensOf(tx, FIRST_ADMIN);
		await storePerson(tx, FIRST_ADMIN, { is_admin: 1 });
		return issueLink(tx, FIRST_ADMIN);
	});
	return invitationUrl(gateway, token);
}

export async function checkOtherAdmin(tx: Transaction, actor: string, name: string): Promise<void> {
	await tx.lock('admins');
	const admins = (await listPeople(tx)).filter(({ is_admin }) => is_admin);
	// One who has never signed in may never have got the link.
	const hasOther = admins.some(
		({ id, seen_at }) => id !== foldName(name) && (seen_at || id === foldName(actor)),
	);
	if (!hasOther && admins.some(({ id }) => id === foldName(name)))
		throw new HermesError(
			'FORBIDDEN',
			`${name} is the last admin. Make someone else an admin first, and let them sign in.`,
		);
}

export function changeProfile(
	{ db }: Gateway,
	actor: string,
	name: string,
	{ isAdmin, groups, email }: Profile,
): Promise<void> {
	return db.transaction(async (tx) => {
		if (!isAdmin) await checkOtherAdmin(tx, actor, name);
		await changePerson(tx, actor, name, {
			is_admin: isAdmin ? 1 : 0,
			group_names: JSON.stringify(groups),
			email,
		});
	});
}

/** Ends a person's sessions, links, approver keys and open votes. False if nobody has the name. */
export function removeApprover(gateway: Gateway, name: string, admin?: string): Promise<boolean> {
	const [person, actor] = [foldName(name), admin ?? COMMAND_LINE];
	return gateway.db.transaction(async (tx) => {
		// The command line may remove the last admin, since it can also make another.
		if (admin) await checkOtherAdmin(tx, admin, name);
		const { current } = await readApprovers(tx, gateway);
		const hasVoted = includesName((await findPartlyApproved(tx)).flatMap(votersOf), name);
		if (!current.has(person) && !hasVoted && !(await findPerson(tx, name))) return false;
		await revokeTokensOf(tx, name);
		for (const key of await listApproverKeys(tx))
			if (foldName(key.name) === person) await revokeKeys(tx, key.id, actor);
		await forgetPerson(tx, name);
		await markApproverRemoved(tx, name, actor);
		await withdrawVotesOf(tx, gateway, name, actor);
		return true;
	});
}

/** The old key stops working at once. The new one has its name, and so takes over its records. */
export function rotateKey(
	{ db }: Gateway,
	actor: string,
	id: string,
): Promise<Caller & { key: string }> {
	return db.transaction(async (tx) => {
		const old = (await readKeys(tx)).find((key) => key.id === id);
		if (!old || (await revokeKeys(tx, id, actor)) === 0)
			throw new HermesError('BAD_REQUEST', 'That key has been replaced or revoked already.');
		const caller = { name: old.name, role: old.role, environment: old.environment };
		return { ...caller, key: (await createKey(tx, caller, actor)).key };
	});
}
